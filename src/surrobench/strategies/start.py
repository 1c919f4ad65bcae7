"""The initial design, which every method with the same seed, design and size shares."""

from dataclasses import dataclass

from surrobench.core.archive import Archive
from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count
from surrobench.designs import DESIGNS
from surrobench.designs.legal import legal_design


def small_design(archive: Archive) -> int:
    """The default size for our model-based strategies and their peers alike.

    It is small, as a call that a model has chosen tells more than one of a fixed design.
    """
    return min(max(archive.dimension + 2, 6), max(archive.budget // 2, 2))


@dataclass(frozen=True, kw_only=True)
class Start:
    """The options of a strategy that begins with a design of experiments."""

    design: str = "lhs"
    design_size: Count | None = None  # by default, the strategy's own choice for the budget
    span_conditions: bool = False  # vary the operating conditions too

    def __post_init__(self) -> None:
        DESIGNS.load(self.design)

    def start(self, oracle: Oracle, default_size: int) -> History:
        """Evaluate the design, unless past results stand in for it. Returns all that is known."""
        if not len(oracle.history):
            size = min(self.design_size or default_size, oracle.budget)
            X, conditions = self.initial_design(oracle, size)
            oracle.evaluate(X, conditions=conditions)
        return oracle.history

    def initial_design(
        self, archive: Archive, size: int, within_budget: bool = True
    ) -> tuple[Array, Array | None]:
        """Its points, and their conditions if it spans them.

        A structured design has a size of its own, and part of one is no design.
        """
        dimension, extra = archive.dimension, archive.n_conditions if self.span_conditions else 0
        try:
            points = legal_design(
                DESIGNS.load(self.design), size, archive.space, archive.design_rng(), extra
            )
        except InputError as error:
            raise Unsuitable(str(error)) from error
        if within_budget and len(points) > archive.budget:
            raise Unsuitable(
                f"the design {self.design!r} has {len(points)} points, and the budget is "
                f"{archive.budget}"
            )
        X = points[:, :dimension]
        return X, archive.legal_conditions(X, points[:, dimension:] if extra else None)
