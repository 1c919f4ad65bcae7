"""What a model-based strategy declares. `AskTell` makes a run of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.space import Space
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.start import Start, small_design
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.make import make_surrogate


class SurrogateTable(dict[str, Any]):
    """A surrogate's `name` and options. It is hashable, as the default of a dataclass must be."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


@dataclass(frozen=True, kw_only=True)
class ModelBased(Start):
    """A strategy that is a `propose` rule. Subclass it as a frozen dataclass of its options.

    What it must remember between rounds goes into `history.state`.

    Parameters
    ----------
    surrogate : A name, a table of `name` and options, or a scikit-learn regressor.
    batch : The least number of designs that are evaluated together each round.
    design, design_size : The initial design's name and number of points.
    span_conditions : Whether that design varies the operating conditions too.
    """

    surrogate: Any = "gp"
    batch: Count = 1
    one_round: ClassVar[bool] = False  # the run ends with its first proposal from the models

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        """Choose what to evaluate next. This is the method to write.

        Parameters
        ----------
        models : `Models`, fitted to the results so far.
        history : A `History`. Its last rows are the pending designs, with predicted values.
        rng : The run's random generator.

        Returns
        -------
        One or several points of the unit cube.
        """
        raise NotImplementedError

    def propose_without_models(self, history: History, rng: Generator) -> Array | None:
        """Points that need no fit of the surrogate; None to have it fitted and `propose` called.

        Here `history` has true results only, and all of them: see `History.at_case`.
        """
        return None

    def default_size(self, oracle: Archive) -> int:
        """Of the initial design. It grows to what the surrogate needs."""
        return small_design(oracle)

    def refuses(self, oracle: Archive) -> str | None:
        least = self.least_points(oracle)
        if oracle.budget <= least and least > 2:
            return f"its surrogate needs {least} points, and the budget is {oracle.budget}"
        if self.design_size and self.design_size < least and least > 2:
            return f"its surrogate needs {least} points, and design_size is {self.design_size}"
        most = capabilities(make_surrogate(self.surrogate)).max_points
        if most and oracle.budget > most:
            return f"its surrogate takes at most {most:,} points, and the budget is {oracle.budget}"
        return None

    def least_points(self, oracle: Archive) -> int:
        """How many answers the surrogate needs."""
        return self._least_points(oracle.space, oracle.n_conditions)

    def _least_points(self, space: Space, n_conditions: int) -> int:
        inputs = space.features(np.zeros((1, space.dimension))).shape[1]
        spanned = n_conditions if self.span_conditions else 0
        return capabilities(make_surrogate(self.surrogate)).min_points(inputs + spanned)

    def search(
        self, archive: Archive, rng: Generator | None = None, open_ended: bool = False
    ) -> AskTell:
        """One run. A strategy that uses cheaper fidelity levels returns its own kind."""
        return AskTell(self, archive, rng, open_ended=open_ended)

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        search = self.search(oracle, rng)  # the Oracle is its archive, so evaluating tells it
        while oracle.remaining and len(asked := search.ask()):
            if not asked.levels:
                oracle.evaluate(asked.X, asked.predicted, asked.conditions)
            for level in dict.fromkeys(asked.levels):
                rows = [i for i, each in enumerate(asked.levels) if each == level]
                predicted = None if asked.predicted is None else asked.predicted[rows]
                oracle.evaluate(asked.X[rows], predicted, level=level)


@dataclass(frozen=True, kw_only=True)
class Rule(ModelBased):
    """The loop around a plain function `rule(models, history, rng)`."""

    rule: Callable[[Models, History, Generator], Array]

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        return self.rule(models, history, rng)
