"""The name and the options of the adaptive design. study/accuracy/adaptive.py carries it out."""

from typing import Annotated

from annotated_types import Ge

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Generator


def adaptive(
    size: int, dimension: int, rng: Generator, test_every: Annotated[int, Ge(2)] = 0
) -> Array:
    """Each call goes where it will most improve a Gaussian process of the outputs so far.

    With `test_every`, one in so many of the calls is a random test point, and the surrogates are
    cross-validated on the calls, as in `surrobench fit PROBLEM --budget N`.
    """
    raise InputError("the design 'adaptive' is for accuracy studies; start a strategy from 'lhs'")
