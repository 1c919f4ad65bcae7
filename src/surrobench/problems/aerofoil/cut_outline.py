"""An `outline` for a problem whose solver is given another section than the one to be built."""

from collections.abc import Callable
from dataclasses import dataclass

from surrobench.core.types import Array, Design


@dataclass(frozen=True)
class CutOutline:
    """Called, it gives the whole shape. A report exports the `scored` section beside it."""

    whole: Callable[[Design], Array]
    scored: Callable[[Design], Array]

    def __call__(self, design: Design) -> Array:
        return self.whole(design)
