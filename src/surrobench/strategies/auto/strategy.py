"""Which kind of step `auto` takes next."""

from dataclasses import dataclass, replace

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.exploring_step import exploring_step
from surrobench.strategies.auto.front_step import front_step
from surrobench.strategies.auto.levels import AutoLevels
from surrobench.strategies.auto.local_step import is_converging, is_global_turn, local_step
from surrobench.strategies.auto.match_step import match_step
from surrobench.strategies.auto.outputs import best_row, with_exact_polynomials
from surrobench.strategies.auto.start import star
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.strategies.model_based.ei import improve
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models


@dataclass(frozen=True, kw_only=True)
class Auto(ModelBased):
    """Our best strategy for any problem.

    For one objective it mixes local steps, on models of its own, with global steps of expected
    improvement. For several it maximises the expected gain in hypervolume.

    Parameters
    ----------
    surrogate : The model for global steps and for several objectives.
    design : The name of any design. "auto" is the centre and a step along each axis; or a Latin
        hypercube under rules, with `design_size` or `span_conditions`, or to fill a larger batch.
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
        space = archive.space
        if self.design_size or self.span_conditions or space.region or size > space.dimension + 1:
            return replace(self, design="lhs").initial_design(archive, size, within_budget)
        return star(space, archive.design_rng())[:size], None

    def search(
        self, archive: Archive, rng: Generator | None = None, open_ended: bool = False
    ) -> AskTell:
        if archive.levels and not self.span_conditions:
            return AutoLevels(self, archive, rng, open_ended)
        return super().search(archive, rng, open_ended)

    def propose_without_models(self, history: History, rng: Generator) -> Array | None:
        history = history.at_case()
        values = history.F[~history.failed]
        if values.shape[1] > 1 or len(values) <= history.space.dimension or not np.ptp(values):
            return None
        centre = history.X[best_row(history)]
        if is_global_turn(history, centre):
            return None
        step = match_step(history, rng) if history.residuals.size else None
        return local_step(history, centre, rng) if step is None else step

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        models = with_exact_polynomials(models, history)
        if history.F.shape[1] > 1:
            return front_step(models, history, rng)
        # After a failed call, plain expected improvement is what finds the way along that edge.
        may_explore = history.feasible.any() and not history.failed[-1]
        if may_explore and is_converging(history, history.X[best_row(history)]):
            return exploring_step(models, history, rng)
        return improve(models, history, history.F[:, 0], rng)
