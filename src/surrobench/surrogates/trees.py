"""scikit-learn's random forest and gradient boosting, tuned."""

import math
import warnings
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from surrobench.core.types import Array, Count
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.scaled import Scaled, WithVariance
from surrobench.surrogates.tuning import capped, descend, mean_square, subsample

Trees = Annotated[int, Interval(ge=1, le=10_000)]

LARGE = 2500  # rows
DEPTHS = (1, 2, 3, 5, 7)
RATE, TUNING_RATE, TUNING_TREES = 0.08, 0.3, 60


def _clear_gain(rows: int) -> float:
    """The library's default stands unless the squared error falls by more than chance would."""
    return 1 / (1 + 2 / math.sqrt(rows))


def _single(X: Array) -> Array:
    """Inputs in single precision, so that round-off does not decide the side of a split."""
    return np.clip(X, 0, 1).astype(np.float32, order="C")


class RandomForest(WithVariance):
    """The out-of-bag error chooses the share of inputs tried at a split, and the least leaf.

    There are 200 `trees` by default, and 100 for a large sample. The deviation is theirs.
    """

    def __init__(
        self, trees: Trees | None = None, warm_start: bool = False, random_state: int = 0
    ) -> None:
        self.trees, self.warm_start, self.random_state = trees, warm_start, random_state

    @capped()
    def _fit(self, X: Array, y: Array) -> None:
        found = self._tuned(X, lambda: self._tune(*subsample(X, y, 1500)))
        count = self.trees or (100 if len(X) > LARGE else 200)
        self.forest_ = self._forest(count, *found).fit(X, y)

    def _forest(self, count: int, share: float, leaf: int) -> RandomForestRegressor:
        return RandomForestRegressor(
            count, max_features=share, min_samples_leaf=leaf, random_state=self.random_state
        )

    def _tune(self, X: Array, y: Array) -> tuple[float, int]:
        def error(share: float, leaf: int) -> float:
            forest = self._forest(min(self.trees or 30, 30), share, leaf).set_params(oob_score=True)
            with warnings.catch_warnings():  # such a row is predicted as 0, the mean
                warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
                value = mean_square(y - forest.fit(X, y).oob_prediction_)
            return value * (_clear_gain(len(X)) if (share, leaf) == (1, 1) else 1)

        return descend(error, [(1.0, 0.6, 0.3), (1, 4, 12)], start=(0, 0))

    def _predict(self, X: Array) -> Array:
        return self.forest_.predict(_single(X))

    def _moments(self, X: Array) -> tuple[Array, Array]:
        X = _single(X)  # as a tree takes them unchecked
        each = np.array([tree.predict(X, check_input=False) for tree in self.forest_.estimators_])
        return each.mean(axis=0), each.var(axis=0) + self._pure_error() / len(self.scatter_)


class GradientBoosting(Scaled):
    """Cross-validation chooses the `depth` and the number of `trees`.

    A large sample is binned, and by default stops adding trees when a held-out tenth stops gaining.
    """

    def __init__(
        self,
        depth: Count | None = None,
        trees: Trees | None = None,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.depth, self.trees = depth, trees
        self.warm_start, self.random_state = warm_start, random_state

    @capped()
    def _fit(self, X: Array, y: Array) -> None:
        if len(X) > LARGE:
            self.booster_ = HistGradientBoostingRegressor(
                learning_rate=RATE, max_iter=self.trees or 1000, max_depth=self.depth,
                min_samples_leaf=10, early_stopping=not self.trees, random_state=self.random_state,
            ).fit(_single(X), y)  # fmt: skip
        else:
            depth, trees = self._tuned(X, lambda: self._tune(X, y))
            self.booster_ = self._boost(X, y, depth, self.trees or trees, RATE)

    def _boost(self, X: Array, y: Array, depth: int, count: int, rate: float) -> Any:
        """y ≈ ȳ + rate Σ trees. Each fits what is left, on 70 % of the rows (Friedman 2002)."""
        return GradientBoostingRegressor(
            learning_rate=rate, n_estimators=count, max_depth=depth,
            subsample=0.7 if len(X) > 20 else 1.0, random_state=self.random_state,
        ).fit(X, y)  # fmt: skip

    def _tune(self, X: Array, y: Array) -> tuple[int, int]:
        """Tuned at a high rate, which needs few trees; a lower one needs as many times more."""
        if self.depth and self.trees:
            return self.depth, self.trees
        splits, curves = tuning_folds(X, enough=100)[:3], {}

        def staged_errors(depth: int, a: Array, b: Array) -> Array:
            booster = self._boost(X[a], y[a], depth, TUNING_TREES, TUNING_RATE)
            return y[b] - np.array(list(booster.staged_predict(X[b])))

        def error(depth: int) -> float:
            errors = [staged_errors(depth, *split) for split in splits]
            curves[depth] = np.mean(np.hstack(errors) ** 2, axis=1)
            return curves[depth].min() * (_clear_gain(min(len(X), 300)) if depth == 3 else 1)

        (depth,) = descend(error, [[self.depth] if self.depth else DEPTHS])
        trees = 1 + curves[depth].argmin()
        if curves[depth][-1] < 1.03 * curves[depth].min():  # it has not begun to overfit
            trees = 1.5 * TUNING_TREES
        return depth, math.ceil(trees * TUNING_RATE / RATE)

    def _predict(self, X: Array) -> Array:
        return self.booster_.predict(_single(X))
