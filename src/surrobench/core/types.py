"""Names for the shapes of data that cross layers, and for the ranges of options."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Generator: TypeAlias = np.random.Generator
Design: TypeAlias = Mapping[str, Any]  # one value a variable, in the user's units
Columns: TypeAlias = Mapping[str, Array]  # one array a variable or output, a row a design

# An option annotated with one of these is checked before any work starts.
Count: TypeAlias = Annotated[int, Ge(1), Le(1_000_000)]
Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Share: TypeAlias = Annotated[float, Ge(0), Le(1)]
