"""POD regression: decompose the training snapshots, and learn each mode's coefficient."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array, Count, Share
from surrobench.surrogates.bootstrap import Bootstrap
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.fields.basis import Basis, decompose
from surrobench.surrogates.fields.spline import best_spline
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.make import Spec, make_surrogate
from surrobench.surrogates.options import check_parameters

ENERGY = 0.99999  # kept by default where each mode costs a fit of its own
MAX_BASES = 100


class Pod(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Snapshots, (runs, ...), as a mean and modes whose coefficients are regressed on the inputs.

    `regressor` is any surrogate, fitted to each standardised coefficient; by default one spline
    fits them all. `modes` is a count, or "cv" for the count with the least cross-validated error;
    else the modes hold `energy` of the variance. "per-probe" gives each index of the last axis of
    (runs, instants, probes) a `basis` of its own.
    """

    takes_arrays = True
    regresses_coefficients = True

    def __init__(
        self,
        regressor: Spec | None = None,
        modes: Count | Literal["cv"] | None = None,
        energy: Share | None = None,
        centre: bool = True,
        basis: Literal["shared", "per-probe"] = "shared",
    ) -> None:
        self.regressor = regressor
        self.modes = modes
        self.energy = energy
        self.centre = centre
        self.basis = basis

    @property
    def variance_is_bootstrap(self) -> bool:
        own = self.regressor is None or capabilities(make_surrogate(self.regressor)).has_variance
        return not own

    def min_points(self, dimension: int) -> int:
        if self.regressor is None:
            return 2
        return capabilities(make_surrogate(self.regressor)).min_points(dimension)

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        X, y = validate_snapshots(self, X, y)
        self.shape_ = y.shape[1:]
        self._fit(X, y)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also each value's standard deviation, truncation included."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        found = [each.reshape(len(X), *self.shape_) for each in self._predict(X, return_std)]
        return tuple(found) if return_std else found[0]

    def project(self, y: Array) -> Array:
        """The nearest that the modes come to true snapshots: the error left is truncation."""
        return self._expand(self.coefficients(y), Basis.expand).reshape(y.shape)

    def coefficients(self, y: Array) -> Array:
        """The coefficients of snapshots, (runs, modes), basis after basis."""
        parts = zip(self.bases_, self._parts(y), strict=True)
        return np.hstack([basis.coefficients(Y) for basis, Y in parts])

    def _fit(self, X: Array, y: Array) -> None:
        counts = self._validated_counts(X, y) if self.modes == "cv" else None
        self._decompose(y, counts)
        self.regression_ = self._regress(X, self.coefficients(y))

    def _decompose(self, y: Array, counts: Sequence[int | None] | None = None) -> None:
        parts = self._parts(y)
        fixed = None if self.modes == "cv" else self.modes
        energy = (1 if self.regressor is None else ENERGY) if self.energy is None else self.energy
        self.bases_ = [
            decompose(Y, self.centre, count, energy)
            for Y, count in zip(parts, counts or [fixed] * len(parts), strict=True)
        ]
        self.modes_ = max(len(basis.modes) for basis in self.bases_)

    def _regress(self, X: Array, C: Array) -> Any:
        if self.regressor is None and C.size:
            return best_spline(X, C)
        return EachMode(self.regressor, X, C)

    def _predict(self, X: Array, return_std: bool) -> list[Array]:
        if not return_std:
            return [self._expand(self.regression_.predict(X), Basis.expand)]
        C, std = self.regression_.predict(X, return_std=True)
        return [self._expand(C, Basis.expand), self._expand(std, Basis.expand_std)]

    def _parts(self, y: Array) -> list[Array]:
        """The (runs, values) matrix of each basis."""
        if self.basis == "shared" or y.ndim < 3:
            return [y.reshape(len(y), -1)]
        if y.shape[-1] > MAX_BASES:
            raise Unsuitable(f"a basis a probe takes at most {MAX_BASES} probes, not {y.shape[-1]}")
        return [y[..., k].reshape(len(y), -1) for k in range(y.shape[-1])]

    def _by_basis(self, C: Array) -> list[Array]:
        return np.split(C, np.cumsum([len(basis.modes) for basis in self.bases_])[:-1], axis=1)

    def _expand(self, C: Array, expand: Any) -> Array:
        parts = [expand(*pair) for pair in zip(self.bases_, self._by_basis(C), strict=True)]
        return parts[0] if len(parts) == 1 else np.stack(parts, axis=-1)

    def _validated_counts(self, X: Array, y: Array) -> list[int]:
        """Keeping mode j changes a held-out run's squared error by (a_j − â_j)² − a_j²."""
        change = np.zeros((len(self._parts(y)), len(y)))
        for train, test in tuning_folds(X):
            inner = Pod(self.regressor, None, self.energy, self.centre, self.basis)
            true = inner.fit(X[train], y[train]).coefficients(y[test])
            by_mode = (true - inner.regression_.predict(X[test])) ** 2 - true**2
            for total, part in zip(change, inner._by_basis(by_mode), strict=True):
                total[: part.shape[1]] += part.sum(axis=0)
        return (np.cumsum(change, axis=1).argmin(axis=1) + 1).tolist()


class EachMode:
    """A copy of the regressor for each standardised coefficient."""

    def __init__(self, regressor: Any, X: Array, C: Array) -> None:
        self.mean, self.scale = C.mean(axis=0), C.std(axis=0)
        self.models = []
        for column in ((C - self.mean) / np.where(self.scale > 0, self.scale, 1)).T:
            model = make_surrogate(regressor)
            self.models.append(model if capabilities(model).has_variance else Bootstrap(model))
            self.models[-1].fit(X, column)

    def predict(self, X: Array, return_std: bool = False) -> Any:
        found = np.zeros((2, len(X), len(self.models)))
        for j, model in enumerate(self.models):
            answer = model.predict(X, return_std=True) if return_std else [model.predict(X)]
            found[: len(answer), :, j] = [np.ravel(each) for each in answer]
        mean = self.mean + self.scale * found[0]
        return (mean, self.scale * found[1]) if return_std else mean


def validate_snapshots(estimator: BaseEstimator, X: Any, y: Any) -> tuple[Array, Array]:
    """scikit-learn's checks, for a `y` of any number of axes, which is not copied."""
    for_y = {"dtype": [np.float64, np.float32], "ensure_2d": False, "allow_nd": True}
    X, y = validate_data(estimator, X, y, validate_separately=({"dtype": np.float64}, for_y))
    if len(X) != len(y):
        raise ValueError(f"{len(X)} rows of inputs, but {len(y)} snapshots; a row is a run")
    if len(X) < 2:
        raise Unsuitable("needs at least 2 runs, and has 1 sample")
    return X, y
