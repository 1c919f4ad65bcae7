"""scikit-learn's Gaussian process."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from surrobench.core.types import Array
from surrobench.surrogates.peers.peer import PeerProcess


class SklearnGp(PeerProcess):
    """`GaussianProcessRegressor` with a Matérn 5/2 kernel and a length scale an input.

    Its own default kernel has fixed parameters.
    """

    def train(self, X: Array, y: Array) -> Any:
        kernel = ConstantKernel() * Matern(np.ones(X.shape[1]), (1e-2, 1e5), nu=2.5)
        if self.noisy is not False:
            kernel += WhiteKernel(1e-3, (1e-10, 10))
        model = GaussianProcessRegressor(
            kernel, alpha=1e-8, normalize_y=True, random_state=self.random_state
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(X, y)

    def answer(self, X: Array, return_std: bool) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Predicted variances smaller than 0")
            return super().answer(X, return_std)
