"""BoTorch's Gaussian process."""

import warnings
from typing import Any

import torch
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from gpytorch.mlls import ExactMarginalLogLikelihood

from surrobench.core.types import Array
from surrobench.surrogates.peers.peer import PeerProcess

LEAST_NOISE = 1e-6  # of the outputs' variance: GPyTorch raises a smaller fixed noise to this


class BotorchGp(PeerProcess):
    """`SingleTaskGP` at its defaults: a Gaussian correlation, and priors on lengths and noise."""

    def train(self, X: Array, y: Array) -> Any:
        outputs = torch.tensor(y)[:, None]
        noise = None
        if self.noisy is False:
            noise = torch.full_like(outputs, LEAST_NOISE * (y.var(ddof=1) or 1))
        with torch.random.fork_rng(), warnings.catch_warnings(action="ignore"):
            torch.manual_seed(self.random_state)  # a failed fit starts again from a random draw
            model = SingleTaskGP(torch.tensor(X), outputs, noise)
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        return model

    def answer(self, X: Array, return_std: bool) -> Any:
        # In chunks, since a posterior holds the covariance of all its points.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            found = [
                self.model_.posterior(some, observation_noise=self.noisy is not False)
                for some in torch.tensor(X).split(500)
            ]
            mean = torch.cat([each.mean for each in found]).numpy().ravel()
            if not return_std:
                return mean
            return mean, torch.cat([each.variance for each in found]).sqrt().numpy().ravel()
