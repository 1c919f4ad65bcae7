"""A weighted mean of surrogates: ŷ = Σ w_i ŷ_i, with Σ w = 1."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import MinLen
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.held_out import held_out, left_out_errors
from surrobench.surrogates.make import Spec, inform, make_surrogate
from surrobench.surrogates.options import check_parameters
from surrobench.surrogates.scaled import merged, need_points
from surrobench.surrogates.weights import Rule, weights


class Ensemble(RegressorMixin, BaseEstimator):
    """`members`, weighted by a `rule` on their leave-one-out errors.

    The rules: `average`; `bishop` (least error, weights of any sign); `zerpa` (inverse variance,
    point by point); `goel` (inverse error); `gmse` (least error, weights ≥ 0); `validation` (the
    same, on a quarter of the points held out). A member that cannot take the data is left out,
    with its reason in `skipped_`. `noisy`, `problem` and `output` are passed on to the members.
    """

    is_ensemble = True

    def __init__(
        self,
        members: Annotated[Sequence[Spec], MinLen(1)] = ("polynomial", "kriging", "gp"),
        rule: Rule = "gmse",
        noisy: bool | None = None,
        problem: Any = None,
        output: str | None = None,
    ) -> None:
        self.members, self.rule = members, rule
        self.noisy, self.problem, self.output = noisy, problem, output

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # a problem is not to be copied

    @property
    def max_points(self) -> int | None:
        limits = [capabilities(each).max_points for each in self._fresh_members()]
        return min(filter(None, limits), default=None)

    def min_points(self, dimension: int) -> int:
        """What its least demanding member needs, when a fifth of the points are left out."""
        needs = [capabilities(each).min_points(dimension) for each in self._fresh_members()]
        return math.ceil(1.25 * min(needs))

    def _fresh_members(self) -> list[Any]:
        context = {"noisy": self.noisy, "problem": self.problem, "output": self.output}
        return [inform(make_surrogate(spec), **context) for spec in self.members]

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        X, means, point_of_row = merged(X, y)
        need_points(X, self.min_points(1))
        if len(X) > (most := self.max_points or math.inf):
            raise Unsuitable(f"takes at most {most:,} points, not {len(X):,}")
        self.members_, self.skipped_, errors, judged = [], {}, [], []
        for i, member in enumerate(self._fresh_members()):
            try:
                member.fit(X, means)
                left_out = left_out_errors(member, X, means)
                if not np.isfinite(left_out).all():
                    raise Unsuitable("too few points to leave one out")
                if self.rule == "validation":
                    quarter = tuning_folds(X, 4)[0]
                    judged.append(held_out(member, X, means, [quarter])[0][quarter[1]])
            except Unsuitable as error:
                self.skipped_[i] = str(error)
                continue
            self.members_.append(member)
            errors.append(left_out)
        if not errors:
            raise Unsuitable(f"no member can take these data; the first: {self.skipped_[0]}")
        self.weights_ = weights(self.rule, np.column_stack(judged or errors))
        self.gmse_ = np.mean(np.square(errors), axis=1)
        self.scatter_ = y - means[point_of_row]
        self.left_out_ = self.scatter_ + (self.weights_ @ errors)[point_of_row]
        return self

    def leave_one_out(self) -> Array:
        """The members' errors, weighted. They are optimistic for a rule fitted to them."""
        check_is_fitted(self)
        return self.left_out_

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The variance is that of the mixture; a member with none of its own has its GMSE."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        used = np.flatnonzero(self.weights_)
        means, variances = np.empty((2, len(used), len(X)))
        for row, i in enumerate(used):
            member = self.members_[i]
            if (return_std or self.rule == "zerpa") and capabilities(member).has_variance:
                means[row], std = member.predict(X, return_std=True)
                variances[row] = std**2
            else:
                means[row], variances[row] = np.ravel(member.predict(X)), self.gmse_[i]
        w = self.weights_[used, None]
        if self.rule == "zerpa":
            w = (variances.min(axis=0) + 1e-300) / (variances + 1e-300)
        mean = np.sum(w * means, axis=0) / w.sum(axis=0)
        if not return_std:
            return mean
        shares = np.abs(w) / np.abs(w).sum(axis=0)
        mixed = np.sum(shares * (variances + (means - mean) ** 2), axis=0)
        return mean, np.sqrt(mixed + self.scatter_.var())
