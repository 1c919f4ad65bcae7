"""Choose the next points so that Gaussian processes of the outputs gain most over the whole box.

A reading at c lowers the variance at r by cov(r, c)² / (var(c) + noise), whatever its value. The
next point is the candidate with the largest sum of that over reference points (Cohn's criterion,
or integrated mean squared error). Each reference point is weighted by the slope of the output's
warp, which turns variance into the output's units, and by the leave-one-out errors near it.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from surrobench.core.types import Array
from surrobench.surrogates.gp.regressor import GaussianProcess, Process, fit_success
from surrobench.surrogates.scaled import varies

NEIGHBOURS = 3  # whose leave-one-out errors weight a reference point


def most_informative(
    X: Array, Y: Array, reference: Array, candidates: Array, count: int
) -> list[int]:
    """Up to `count` rows of `candidates`, the best first. Fewer are the start of more.

    X are the features of the calls so far and Y their outputs, NaN where a call failed. Each
    output counts by its error over its own spread. While no output varies, points fill the space.
    """
    failed = np.asarray(np.isnan(Y).any(axis=1))
    if failed.all() or not (varying := varies(Y[~failed])).any():
        return _furthest(X, candidates, count)
    success, relevance = (_chance_of_answer(X, failed, each) for each in (candidates, reference))
    outputs = [
        _Gains(X[~failed], y, reference, candidates, relevance) for y in Y[~failed].T[varying]
    ]
    # A failed call teaches these models nothing, so its place stays attractive to them.
    weights, chosen = success**3, list[int]()
    for _ in range(min(count, len(candidates))):
        gains = weights * sum(each.gains() for each in outputs)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        for each in outputs:
            each.observe(chosen[-1])
    return chosen


class _Gains:
    """One output's covariances of the reference points and the candidates with the candidates."""

    def __init__(
        self, X: Array, y: Array, reference: Array, candidates: Array, relevance: Array
    ) -> None:
        process = GaussianProcess().process(X, y)
        mean = process.warped(reference)[0]
        slope = (process.unwarp(mean + 1e-4) - process.unwarp(mean - 1e-4)) / 2e-4
        self.weights = relevance * (slope / y.std()) ** 2 * _local_excess(process, X, reference)
        both = _covariance(process, np.vstack([reference, candidates]), len(reference))
        self.cross, self.among = np.split(both, [len(reference)])
        noise = process.posterior.noise(process.warped(candidates)[0]) ** 2
        # The covariances are small differences of the prior's, and carry its round-off.
        prior = 1 + np.square(process.posterior.features[1]).sum(axis=1).max()
        self.noise = noise + 1e-12 * prior * process.posterior.solved.variance

    def gains(self) -> Array:
        return self.weights @ self.cross**2 / self._variances()

    def observe(self, row: int) -> None:
        share = self.among[row] / self._variances()[row]
        self.cross -= np.outer(self.cross[:, row], share)
        self.among -= np.outer(self.among[:, row], share)

    def _variances(self) -> Array:
        return np.maximum(self.among.diagonal(), 0) + self.noise


def _covariance(process: Process, points: Array, start: int) -> Array:
    """Of all the points with those from `start` on, on the warped scale."""
    posterior, unit = process.posterior, (points - process.corner) / process.width
    Z, E = features = posterior._features(unit)
    _, v, g = posterior._whitened(unit, features)
    prior = posterior._covariance(features, (Z[start:], E[start:]))
    return posterior.solved.variance * (prior - v.T @ v[:, start:] + g.T @ g[:, start:])


def _local_excess(process: Process, X: Array, reference: Array) -> Array:
    """How much larger than the process expects are the leave-one-out errors near each point."""
    posterior = process.posterior
    squares = np.abs((posterior.w - posterior.left_out()) * posterior.solved.alpha)
    squares = squares / (squares.mean() or 1)
    distances = cdist(reference / process.lengths, X / process.lengths)
    nearest = np.argsort(distances, axis=1)[:, :NEIGHBOURS]
    return (1 + squares[nearest].mean(axis=1)) / 2  # halfway to 1, as so few errors are noisy


def _chance_of_answer(X: Array, failed: Array, points: Array) -> Array:
    if not failed.any():
        return np.ones(len(points))
    mean, std = fit_success(X, failed).predict_with_std(points)
    return ndtr(mean / std)


def _furthest(X: Array, candidates: Array, count: int) -> list[int]:
    distances, chosen = cdist(candidates, X).min(axis=1), list[int]()
    for _ in range(min(count, len(candidates))):
        distances[chosen] = -1
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, cdist(candidates, candidates[chosen[-1:]])[:, 0])
    return chosen
