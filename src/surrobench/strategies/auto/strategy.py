"""Which kind of step `auto` takes next."""

from dataclasses import dataclass, replace

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.local_step import best_row, local_step
from surrobench.strategies.auto.start import star
from surrobench.strategies.model_based.ehvi import ExpectedHypervolumeImprovement
from surrobench.strategies.model_based.ei import improve
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models

EVERY = 6
NEAR = 0.01


@dataclass(frozen=True, kw_only=True)
class Auto(ModelBased):
    """Our best strategy for any problem: local steps on quadratic models, and global ones.

    Parameters
    ----------
    surrogate : The model of the global steps. Local steps have their own.
    design : The name of any design. "auto" is the centre and a step along each axis, or a Latin
        hypercube for several objectives or a `design_size` above d + 1.
    """

    design: str = "auto"

    def __post_init__(self) -> None:
        if self.design != "auto":
            super().__post_init__()

    def default_size(self, oracle: Archive) -> int:
        return min(oracle.dimension + 1, max(oracle.budget // 2, 2))

    def initial_design(
        self, archive: Archive, size: int, within_budget: bool = True
    ) -> tuple[Array, Array | None]:
        if self.design != "auto":
            return super().initial_design(archive, size, within_budget)
        if self.span_conditions or archive.n_objectives > 1 or size > archive.dimension + 1:
            return replace(self, design="lhs").initial_design(archive, size, within_budget)
        return star(archive.space, archive.design_rng())[:size], None

    def propose_without_models(self, history: History, rng: Generator) -> Array | None:
        history = history.at_case()
        if history.F.shape[1] > 1 or not _is_local_turn(history):
            return None
        return local_step(history, rng)

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        if history.F.shape[1] > 1:
            return ExpectedHypervolumeImprovement().propose(models, history, rng)
        return improve(models, history, history.F[:, 0], rng)


def _is_local_turn(history: History) -> bool:
    answered, dimension = ~history.failed, history.space.dimension
    if history.noisy or answered.sum() <= dimension or not np.ptp(history.F[answered]):
        return False
    turn = len(history) + len(history.pending)
    distances = np.sort(np.abs(history.X - history.X[best_row(history)]).max(axis=1))
    converging = distances[dimension] < NEAR
    return bool(turn % (2 if converging else EVERY))
