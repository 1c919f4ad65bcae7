"""The Surrogate Modeling Toolbox's kriging."""

import warnings
from typing import Any

import numpy as np
from smt.surrogate_models import KRG

from surrobench.core.types import Array
from surrobench.surrogates.peers.peer import PeerProcess, merge_repeats


class SmtKriging(PeerProcess):
    """`KRG` at its defaults: a constant trend and a Gaussian correlation.

    It estimates the noise (`eval_noise`) unless it is told that there is none.
    """

    def train(self, X: Array, y: Array) -> Any:
        noisy = self.noisy is not False
        model = KRG(print_global=False, seed=self.random_state, eval_noise=noisy)
        model.set_training_values(*merge_repeats(X, y))
        with warnings.catch_warnings(), np.errstate(divide="ignore"):  # ln 0, for a constant y
            warnings.filterwarnings("ignore", ".*ill conditioned")
            warnings.filterwarnings("ignore", "TNC not available")  # it then uses COBYLA
            model.train()
        return model

    def answer(self, X: Array, return_std: bool) -> Any:
        mean = self.model_.predict_values(X).ravel()
        return (mean, np.sqrt(self.model_.predict_variances(X).ravel())) if return_std else mean
