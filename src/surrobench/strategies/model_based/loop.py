"""The loop that all model-based strategies share: design, fit, propose, evaluate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.errors import Unsuitable
from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.model_based.design_size import small_design
from surrobench.strategies.model_based.models import Models, fit_models
from surrobench.strategies.model_based.response import prepare
from surrobench.strategies.start import Start
from surrobench.surrogates.bootstrap import min_points
from surrobench.surrogates.make import make_surrogate

MAX_FAULTS = 10  # a surrogate that fails this often before its first fit is broken, not unlucky


@dataclass(frozen=True, kw_only=True)
class ModelBased(Start):
    """A strategy that is a `propose` rule. `batch` designs are evaluated together each round."""

    surrogate: Any = "gp"
    batch: Count = 1
    hints: ClassVar[dict[str, Any]] = {}  # for parameters of the surrogate that are left unset

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        """One or several points of the unit cube to evaluate next."""
        raise NotImplementedError

    def default_size(self, oracle: Oracle) -> int:
        """Of the initial design. It grows to what the surrogate needs."""
        return small_design(oracle)

    def refuses(self, oracle: Oracle) -> str | None:
        least = self.least_points(oracle)
        if oracle.budget <= least and least > 2:
            return f"its surrogate needs {least} points, and the budget is {oracle.budget}"
        if self.design_size and self.design_size < least and least > 2:
            return f"its surrogate needs {least} points, and design_size is {self.design_size}"
        most = getattr(make_surrogate(self.surrogate), "max_points", None)
        if most and oracle.budget > most:
            return f"its surrogate takes at most {most:,} points, and the budget is {oracle.budget}"
        return None

    def least_points(self, oracle: Oracle) -> int:
        """How many answers the surrogate needs."""
        inputs = oracle.space.features(np.zeros((1, oracle.dimension))).shape[1]
        spanned = oracle.n_conditions if self.span_conditions else 0
        return min_points(make_surrogate(self.surrogate), inputs + spanned)

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        least = self.least_points(oracle)
        self.start(oracle, max(self.default_size(oracle), least))
        surrogate = prepare(self.surrogate, oracle.noisy, oracle.seed, **self.hints)
        models, fitted, faults = None, False, 0
        while oracle.remaining:
            history = oracle.history
            try:
                models = _fit(surrogate, history, least, models)
            except Exception as error:  # other data often mend it, so this round only explores
                models, faults = None, faults + 1
                if isinstance(error, Unsuitable) and not (
                    history.round.any() or history.failed.any()
                ):
                    raise Unsuitable(
                        f"the initial design does not suit its surrogate: {error}"
                    ) from error
                if not fitted and (faults >= MAX_FAULTS or oracle.remaining <= self.batch):
                    raise
            fitted |= models is not None
            X = self._fill(models, oracle, rng, min(self.batch, oracle.remaining))
            if not len(X):
                break
            oracle.evaluate(X, predicted=models.predict(X) if models else None)

    def next_batch(
        self, oracle: Oracle, rng: Generator, count: int, pending: Array | None = None
    ) -> tuple[Array, Models | None]:
        """One round without its evaluation: up to `count` new designs, and the models.

        `pending` designs are being simulated already. While there are too few answers to fit the
        surrogate, the designs only fill the space and the models are None.
        """
        surrogate = prepare(self.surrogate, oracle.noisy, oracle.seed, **self.hints)
        models = _fit(surrogate, oracle.history, self.least_points(oracle), None)
        return self._fill(models, oracle, rng, count, pending)[:count], models

    def _fill(
        self,
        models: Models | None,
        oracle: Oracle,
        rng: Generator,
        count: int,
        pending: Array | None = None,
    ) -> Array:
        """Ask the rule until it has given `count` new designs, believing those chosen so far."""
        chosen = added = np.empty((0, oracle.dimension)) if pending is None else pending
        waiting = len(chosen)
        while len(chosen) < waiting + count:
            if models:
                models = models.believing(added) if len(added) else models
                proposed = self.propose(models, models.history.at_case(), rng)
                added = _new(oracle, chosen, np.atleast_2d(proposed))
            if not models or not len(added):
                added = _farthest(oracle, chosen, rng)
            if not len(added):
                break
            chosen = np.vstack([chosen, added])
        return chosen[waiting:]


@dataclass(frozen=True, kw_only=True)
class Rule(ModelBased):
    """The loop around a plain function `rule(models, history, rng)`."""

    rule: Callable[[Models, History, Generator], Array]

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        return self.rule(models, history, rng)


def _fit(surrogate: Any, history: History, least: int, last: Models | None) -> Models | None:
    return fit_models(surrogate, history, last) if (~history.failed).sum() >= least else None


def _new(oracle: Oracle, chosen: Array, X: Array) -> Array:
    """The legal designs for `X` that are neither evaluated nor chosen."""
    if X.shape[1:] != (oracle.dimension,):
        raise ValueError(f"propose must return (points, {oracle.dimension}); got {X.shape}")
    return oracle.space.snap(X[oracle.is_new(np.vstack([chosen, X]))[len(chosen) :]])


def _farthest(oracle: Oracle, chosen: Array, rng: Generator) -> Array:
    """The new design, of some random ones, that is farthest from all others; none if none is."""
    known = np.vstack([oracle.history.X, chosen])
    for count in (100, 20 * len(known) + 100):  # the second finds a discrete space's last designs
        X = _new(oracle, chosen, rng.random((count, oracle.dimension)))
        if len(X):
            return X[[cdist(X, known).min(axis=1, initial=np.inf).argmax()]]
    return X
