"""An objective that is a known function of other outputs: how far they are from their targets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Columns


@dataclass(frozen=True, eq=False)
class Match:
    """The misfit Σ wₖ (pₖ − targetₖ)² of outputs pₖ, for a problem's `derived`.

    Parameters
    ----------
    targets : By output: a number, or an array of that output's shape.
    weights : By output; 1 where none is given.
    rescale : An increasing function, which is applied to the sum.
    """

    targets: Mapping[str, Any]
    weights: Mapping[str, float] = field(default_factory=dict)
    rescale: Callable[[Array], Array] | None = None

    def __call__(self, outputs: Columns) -> Array:
        total: Any = 0.0
        for name, gaps in self._gaps(outputs).items():
            total = total + self.weights.get(name, 1.0) * (gaps**2).sum(axis=1)
        return self.rescale(total) if self.rescale else total

    def check(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """Refuse targets and weights that do not suit outputs of these shapes."""
        for name, target in self.targets.items():
            if name not in shapes or tuple(shapes[name]) != np.shape(target):
                raise InputError(f"target {name!r} needs a simulated output of its name and shape")
        for name, weight in self.weights.items():
            if name not in self.targets or not weight >= 0:
                raise InputError(f"the weight of {name!r} needs a target, and must be 0 or more")

    @property
    def size(self) -> int:
        """How many residuals there are."""
        return sum(map(np.size, self.targets.values()))

    def residuals(self, outputs: Columns) -> Array:
        """√wₖ (pₖ − targetₖ), (points, size)."""
        gaps = self._gaps(outputs).items()
        return np.hstack([self.weights.get(name, 1.0) ** 0.5 * each for name, each in gaps])

    def _gaps(self, outputs: Columns) -> dict[str, Array]:
        return {
            name: (np.asarray(outputs[name], dtype=float) - target).reshape(-1, np.size(target))
            for name, target in self.targets.items()
        }
