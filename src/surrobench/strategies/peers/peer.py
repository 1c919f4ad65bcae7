"""What the wrappers of outside optimisers share: our initial design, and variable types."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import ClassVar

import numpy as np
from packaging.version import Version

from surrobench.core.errors import InputError
from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.space import Space
from surrobench.core.types import Array, Generator
from surrobench.strategies.start import Start, small_design

PROPOSALS_PER_CALL = 3  # at most: repeats are free, but a peer is slow to make them


@dataclass(frozen=True, kw_only=True)
class Peer(Start):
    requires: ClassVar[dict[str, str]] = {}  # the oldest version of each package that it runs on
    several_objectives: ClassVar[bool] = True
    takes_constraints: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_versions()

    def check_versions(self) -> None:
        for package, oldest in self.requires.items():
            if Version(installed := version(package)) < Version(oldest):
                raise InputError(
                    f"it needs {package} {oldest} or later, and {installed} is installed: "
                    f'run pip install "{package}>={oldest}"'
                )

    def refuses(self, oracle: Oracle) -> str | None:
        wrong_count = oracle.n_objectives != 1 and not self.several_objectives
        if wrong_count or (oracle.n_constraints and not self.takes_constraints):
            return "it takes one objective" + " and no constraints" * (not self.takes_constraints)
        return None

    def answered(self, oracle: Oracle, rng: Generator) -> History:
        """The initial design, then random designs until two have been answered."""
        history = self.start(oracle, small_design(oracle)).at_case()
        while (~history.failed).sum() < 2 and oracle.remaining:
            oracle.evaluate(oracle.space.sample(1, rng))
            history = oracle.history.at_case()
        return history


class Axes:
    """The variables as a peer is told them: a real in [0, 1], or the index of a level."""

    def __init__(self, space: Space) -> None:
        indexed = [v.levels < np.inf and v.scale == "linear" for v in space.variables]
        self.levels = np.where(indexed, [v.levels for v in space.variables], 0).astype(int)
        self.unordered = [v.unordered for v in space.variables]

    def kinds(self) -> list[tuple[int, bool]]:
        """For each variable: its number of levels, 0 if real, and whether they are names."""
        return list(zip(self.levels.tolist(), self.unordered, strict=True))

    def from_unit(self, X: Array) -> list[list[float]]:
        return [
            [int(u * k) if k else u for u, k in zip(row, self.levels.tolist(), strict=True)]
            for row in X.clip(0, 1).tolist()
        ]

    def to_unit(self, values: Array | list[float]) -> Array:
        values = np.asarray(values, dtype=float)
        return np.where(self.levels, (values + 0.5) / np.maximum(self.levels, 1), values)
