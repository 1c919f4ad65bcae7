"""BoTorch (Balandat et al. 2020), with the settings of its tutorials."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import torch

from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.peers.peer import Axes, Peer
from surrobench.strategies.peers.restarted import with_failures_filled

with warnings.catch_warnings():  # of torch functions that it uses
    warnings.simplefilter("ignore")
    from botorch.acquisition import analytic, logei
    from botorch.acquisition.multi_objective import logei as multi_logei
    from botorch.acquisition.multi_objective.objective import IdentityMCMultiOutputObjective
    from botorch.acquisition.multi_objective.utils import get_default_partitioning_alpha
    from botorch.acquisition.objective import GenericMCObjective
    from botorch.exceptions import ModelFittingError
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import MixedSingleTaskGP, SingleTaskGP
    from botorch.models.transforms import Normalize
    from botorch.optim import optimize_acqf, optimize_acqf_mixed_alternating
    from botorch.sampling import SobolQMCNormalSampler
    from botorch.utils.multi_objective import infer_reference_point, is_non_dominated
    from gpytorch.mlls import ExactMarginalLogLikelihood

EXACT_VARIANCE = 1e-6  # of an output without noise, as a share of its variance over the designs
MAX_LISTED_LEVELS = 1000  # an integer with more values is searched as a real, and rounded


@dataclass(frozen=True, kw_only=True)
class Botorch(Peer):
    """`SingleTaskGP` with log EI (qLogNEI under noise), or qLogNEHVI for several objectives.

    It is told of noise, constraints, integers and names, and an objective's `worst` is its
    reference point. A failed call counts as the worst answer so far. A proposal that was evaluated
    before is replaced by a random design.
    """

    requires: ClassVar[dict[str, str]] = {"botorch": "0.18"}
    restarts: Count = 10  # of the search for the acquisition function's maximum
    raw_samples: Count = 512  # from which those start
    samples: Count = 128  # of the posterior, where there is no closed form

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        self.answered(oracle, rng)
        while oracle.remaining:
            with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of jitter, and of searches that it repeats
                torch.manual_seed(int(rng.integers(2**31)))
                proposal = self._propose(oracle)
            candidates = np.vstack([proposal, oracle.space.sample(64, rng)])
            oracle.evaluate(candidates[oracle.is_new(candidates).argmax()])

    def _propose(self, oracle: Oracle) -> Array:
        history, axes = oracle.history.at_case(), Axes(oracle.space)
        X = torch.tensor(axes.from_unit(history.X), dtype=torch.double)
        values = with_failures_filled(history)
        values[:, : oracle.n_objectives] *= -1  # it maximises
        # Its smooth constraint indicators and floors on the variance suppose outputs of order 1.
        scale = values.std(axis=0)
        scale[scale == 0] = 1
        Y = torch.tensor(values / scale)
        worst = torch.tensor(-history.worst / scale[: oracle.n_objectives])
        highs = np.where(axes.levels, axes.levels - 1, 1)
        bounds = torch.tensor(np.array([0 * highs, highs]), dtype=torch.double)
        integers, names = (
            {
                j: [float(level) for level in range(count)]
                for j, (count, unordered) in enumerate(axes.kinds())
                if unordered == named and count and (named or count <= MAX_LISTED_LEVELS)
            }
            for named in (False, True)
        )
        model = _fitted(X, Y, bounds, list(names), oracle.noisy)
        acquisition = self._acquisition(model, X, Y, worst, history)
        effort: dict[str, Any] = {"num_restarts": self.restarts, "raw_samples": self.raw_samples}
        if integers or names:
            best, _ = optimize_acqf_mixed_alternating(
                acquisition, bounds, integers, names, **effort
            )
        else:
            best, _ = optimize_acqf(acquisition, bounds, q=1, options={"maxiter": 200}, **effort)
        return axes.to_unit(best.detach().numpy()[0])

    def _acquisition(self, model: Any, X: Any, Y: Any, worst: Any, history: History) -> Any:
        count, feasible = history.F.shape[1], torch.tensor(history.feasible)
        limited = range(count, Y.shape[1])
        ranges: dict[int, Any] = dict.fromkeys(limited, (None, 0.0))
        if not feasible.any():
            return analytic.LogProbabilityOfFeasibility(model, ranges)
        if count == 1 and not history.noisy:
            best = Y[feasible, 0].max()
            if ranges:
                return analytic.LogConstrainedExpectedImprovement(model, best, 0, ranges)
            return analytic.LogExpectedImprovement(model, best)
        shared: dict[str, Any] = {
            "X_baseline": X,
            "sampler": SobolQMCNormalSampler(torch.Size([self.samples])),
            "constraints": [itemgetter((..., j)) for j in limited] or None,
            "prune_baseline": True,
        }
        if count == 1:
            first = GenericMCObjective(_first_output)
            return logei.qLogNoisyExpectedImprovement(model, objective=first, **shared)
        F = Y[feasible, :count]
        return multi_logei.qLogNoisyExpectedHypervolumeImprovement(
            model,
            torch.where(worst.isnan(), infer_reference_point(F[is_non_dominated(F)]), worst),
            objective=IdentityMCMultiOutputObjective(outcomes=list(range(count))),
            alpha=get_default_partitioning_alpha(count),
            **shared,
        )


def _first_output(samples: Any, X: Any = None) -> Any:
    return samples[..., 0]


def _fitted(X: Any, Y: Any, bounds: Any, names: list[int], noisy: bool) -> Any:
    ordered = [j for j in range(X.shape[1]) if j not in names]
    given: dict[str, Any] = {
        "train_Yvar": None if noisy else torch.full_like(Y, EXACT_VARIANCE),
        "input_transform": Normalize(X.shape[1], ordered, bounds[:, ordered]) if ordered else None,
    }
    model = MixedSingleTaskGP(X, Y, names, **given) if names else SingleTaskGP(X, Y, **given)
    with suppress(ModelFittingError):  # it then keeps its priors' modes
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model
