"""Random forest and gradient boosting of scikit-learn's trees, tuned.

The loops are ours: on a hundred rows the library's spend five times as long around a tree as in it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval
from sklearn.tree import DecisionTreeRegressor

from surrobench.core.types import Array, Count
from surrobench.surrogates.scaled import Scaled, WithVariance
from surrobench.surrogates.tuning import capped, descend, folds, mean_square, subsample

Trees = Annotated[int, Interval(ge=1, le=10_000)]

LARGE = 2500  # rows
DEPTHS = (1, 2, 3, 5, 7)
RATE, TUNING_RATE, TUNING_TREES = 0.08, 0.3, 60


def _clear_gain(rows: int) -> float:
    """The library's default stands unless the squared error falls by more than chance would."""
    return 1 / (1 + 2 / math.sqrt(rows))


def _single(X: Array) -> Array:
    """Inputs as a tree takes them when it checks nothing."""
    return np.ascontiguousarray(np.clip(X, 0, 1), dtype=np.float32)


def _each(trees: Sequence[Any], X: Array) -> Array:
    """(trees, points) predictions."""
    X = _single(X)
    return np.array([tree.predict(X).ravel() for tree in trees])


def _drawn(rows: int, count: int, rng: np.random.RandomState) -> Array:
    """`count` rows by selection sampling (Knuth's Algorithm S), as the library's booster draws."""
    taken: list[int] = []
    for row, u in enumerate((rng.random(rows) * np.arange(rows, 0, -1)).tolist()):
        if u < count - len(taken):
            taken.append(row)
    return np.array(taken)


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
        self.trees_ = [tree for tree, _ in islice(self._grow(X, y, *found), count)]

    def _grow(self, X: Array, y: Array, share: float, leaf: int) -> Iterator[tuple[Any, Array]]:
        """Trees without end, each with how often it drew each row. Seeded as scikit-learn's are."""
        X, seeds, rng = (
            _single(X),
            np.random.RandomState(self.random_state),
            np.random.RandomState(),
        )
        grower = DecisionTreeRegressor(max_features=share, min_samples_leaf=leaf, random_state=rng)
        while True:
            rng.seed(seed := seeds.randint(2**31 - 1))
            drawn = np.bincount(rng.randint(len(X), size=len(X)), minlength=len(X))
            rng.seed(seed)
            yield grower.fit(X, y, drawn, check_input=False).tree_, drawn

    def _tune(self, X: Array, y: Array) -> tuple[float, int]:
        def error(share: float, leaf: int) -> float:
            grown = islice(self._grow(X, y, share, leaf), min(self.trees or 30, 30))
            trees, drawn = zip(*grown, strict=True)
            unseen = np.array(drawn) == 0
            votes = np.maximum(unseen.sum(axis=0), 1)  # a row may be in every tree
            value = mean_square(y - (_each(trees, X) * unseen).sum(axis=0) / votes)
            return value * (_clear_gain(len(X)) if (share, leaf) == (1, 1) else 1)

        return descend(error, [(1.0, 0.6, 0.3), (1, 4, 12)], start=(0, 0))

    def _predict(self, X: Array) -> Array:
        return _each(self.trees_, X).mean(axis=0)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        each = _each(self.trees_, X)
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
        self.binned_ = None
        if len(X) > LARGE:
            from sklearn.ensemble import HistGradientBoostingRegressor

            self.binned_ = HistGradientBoostingRegressor(
                learning_rate=RATE, max_iter=self.trees or 1000, max_depth=self.depth,
                min_samples_leaf=10, early_stopping=not self.trees, random_state=self.random_state,
            ).fit(X, y)  # fmt: skip
        else:
            depth, trees = self._tuned(X, lambda: self._tune(X, y))
            self.start_, self.trees_ = y.mean(), self._boost(X, y, depth, self.trees or trees, RATE)

    def _boost(self, X: Array, y: Array, depth: int, count: int, rate: float) -> list[Any]:
        """y ≈ ȳ + rate Σ trees. Each fits what is left, on 70 % of the rows (Friedman 2002)."""
        X, rng = _single(X), np.random.RandomState(self.random_state)
        grower = DecisionTreeRegressor(max_depth=depth, random_state=rng)
        total, trees = np.full(len(y), y.mean()), []
        for _ in range(count):
            rows = _drawn(len(X), int(0.7 * len(X)), rng) if len(X) > 20 else slice(None)
            trees.append(grower.fit(X[rows], (y - total)[rows], check_input=False).tree_)
            total += rate * trees[-1].predict(X).ravel()
        return trees

    def _tune(self, X: Array, y: Array) -> tuple[int, int]:
        """Tuned at a high rate, which needs few trees; a lower one needs as many times more."""
        if self.depth and self.trees:
            return self.depth, self.trees
        splits, curves = folds(len(X), enough=100)[:3], {}

        def staged_errors(depth: int, a: Array, b: Array) -> Array:
            trees = self._boost(X[a], y[a], depth, TUNING_TREES, TUNING_RATE)
            return y[b] - y[a].mean() - TUNING_RATE * _each(trees, X[b]).cumsum(axis=0)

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
        if self.binned_ is not None:
            return self.binned_.predict(np.clip(X, 0, 1))
        X = _single(X)
        return self.start_ + RATE * np.ravel(sum(tree.predict(X) for tree in self.trees_))
