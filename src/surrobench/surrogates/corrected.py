"""A cheap model f, and a surrogate of what it gets wrong: ŷ = ρ f(x) + δ(x)."""

import math
from contextlib import suppress
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates import SURROGATES
from surrobench.surrogates.bootstrap import Bootstrap
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.co_kriging import Level
from surrobench.surrogates.held_out import left_out_errors
from surrobench.surrogates.low_fidelity import answers
from surrobench.surrogates.make import Spec, inform, make_surrogate
from surrobench.surrogates.options import check_parameters
from surrobench.surrogates.scaled import merged
from surrobench.surrogates.tuning import mean_square, subsample


def _ready(model: Any) -> Any:
    """The function or fitted estimator that `model` names; None for a surrogate to be fitted."""
    target = SURROGATES.load(model) if isinstance(model, str) else model
    if isinstance(target, BaseEstimator):
        with suppress(NotFittedError):
            check_is_fitted(target)
            return target
    elif not isinstance(target, type) and (callable(target) or hasattr(target, "predict")):
        return target
    make_surrogate(target)
    return None


def _checked(model: Any) -> Any:
    _ready(model)
    return model


class Corrected(RegressorMixin, BaseEstimator):
    """`model` is f: a function, a fitted estimator, the import path of either, or a surrogate.

    Alone, f receives X as `fit` does. In a study, which sets `problem` and `output`, a function
    receives the variables by name in the user's units (as arrays if `batched`), and returns a
    number or a mapping of outputs. By default the rest is one level of `co-kriging`. With another
    `correction`, that is δ, and its leave-one-out error chooses ρ, the `scale`, among 0, ±1 and
    least-squares slopes. Either way a useless f does little harm. Where f gives NaN, the
    prediction is that of the `correction` surrogate fitted to y itself.
    """

    def __init__(
        self,
        model: Annotated[Any, AfterValidator(_checked)] = "linear",
        correction: Spec = "gp",
        scale: float | None = None,
        batched: bool = False,
        noisy: bool | None = None,
        problem: Any = None,
        output: str | None = None,
    ) -> None:
        self.model, self.correction, self.scale, self.batched = model, correction, scale, batched
        self.noisy, self.problem, self.output = noisy, problem, output

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # a fitted model must stay fitted

    @property
    def max_points(self) -> int | None:
        return capabilities(make_surrogate(self.correction)).max_points

    def min_points(self, dimension: int) -> int:
        parts = [self.correction, self.model] if _ready(self.model) is None else [self.correction]
        return max(capabilities(make_surrogate(each)).min_points(dimension) for each in parts)

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        X, y, _ = merged(X, y)
        self.model_, self.problem_ = _ready(self.model), self.problem
        if self.model_ is None:
            self.model_, self.problem_ = make_surrogate(self.model).fit(X, y), None
        outputs = answers(self.model_, X, self.problem_, self.batched)
        if self.output and "" not in outputs:
            outputs = {name: f for name, f in outputs.items() if name == self.output}
        self.scale_, self.level_ = 0.0, None
        if not outputs:
            self.correction_ = self._correction(X, y)
            return self
        # A strategy does not say which output it is fitting, and may have turned its sign.
        self.output_ = max(outputs, key=lambda name: _agreement(outputs[name], y))
        known = np.isfinite(outputs[self.output_])
        if not known.any():
            raise Unsuitable("the low-fidelity model gave no finite number at any training point")
        if self.correction == "gp" and self.scale is None:
            self.level_ = level = Level.of(X, y, outputs[self.output_], self.noisy)
            self.scale_ = level.helped.scale if level.helped else 0.0
            self.correction_ = level.plain
            return self
        self.plain_ = self.correction_ = self._correction(X, y)
        X, y, f = X[known], y[known], outputs[self.output_][known]
        self.scale_ = self._best_scale(X, y, f) if self.scale is None else self.scale
        if self.scale_:
            self.correction_ = self._correction(X, y - self.scale_ * f)
        return self

    def _best_scale(self, X: Array, y: Array, f: Array) -> float:
        some, their = subsample(X, np.column_stack([y, f]), max(200, 4 * X.shape[1] ** 2))

        def error(scale: float) -> float:
            rest = their @ [1, -scale]
            try:
                fitted = self._correction(some, rest)
                return mean_square(left_out_errors(getattr(fitted, "whole_", fitted), some, rest))
            except Unsuitable:
                return math.inf

        return min([*_scales(X, y, f), 0.0], key=error)

    def _correction(self, X: Array, y: Array) -> Any:
        """δ fitted to y, with a variance."""
        fresh = inform(make_surrogate(self.correction), noisy=self.noisy)
        return (fresh if capabilities(fresh).has_variance else Bootstrap(fresh)).fit(X, y)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)

        def rows(surrogate: Any, X: Array) -> Array:
            return np.array(
                surrogate.predict(X, return_std=True) if return_std else [surrogate.predict(X)]
            )

        if not self.scale_:
            return self.correction_.predict(X, return_std=return_std)
        f = answers(self.model_, X, self.problem_, self.batched)[self.output_]
        if self.level_:
            answer = np.array(self.level_.predict(X, f))
        else:
            answer = rows(self.correction_, X)
            answer[0] += self.scale_ * f
            if (failed := ~np.isfinite(f)).any():
                answer[:, failed] = rows(self.plain_, X[failed])
        return tuple(answer) if return_std else answer[0]


def _agreement(f: Array, y: Array) -> float:
    """|correlation|, where f is known."""
    f, y = f[np.isfinite(f)], y[np.isfinite(f)]
    return abs(np.corrcoef(f, y)[0, 1]) if len(f) > 1 and f.std() > 0 and y.std() > 0 else 0.0


def _scales(X: Array, y: Array, f: Array) -> list[float]:
    """±1; the slope of y on f; and that slope beside a plane, which takes up a drifting error."""
    if not _agreement(f, y):
        return [1.0]
    columns = np.column_stack([f, X[:, np.ptp(X, axis=0) > 0]])
    A = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    widths = [1, A.shape[1]] if len(y) > A.shape[1] + 2 else [1]
    slopes = [np.linalg.lstsq(A[:, :k], y - y.mean())[0][0] / f.std() for k in widths]
    return [float(np.sign(slopes[0])), *slopes]
