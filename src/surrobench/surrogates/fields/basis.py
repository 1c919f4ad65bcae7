"""Proper orthogonal decomposition: snapshots ≈ mean + coefficients @ modes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surrobench.core.types import Array

BLOCK = 4_000_000  # values handled at once, so that no copy of the snapshots is ever made
ROUND_OFF = 3e-7  # of the largest singular value: the least that a Gram matrix resolves


@dataclass(frozen=True)
class Basis:
    mean: Array  # (values,); zero without centring
    modes: Array  # (modes, values), orthonormal, each with its largest entry positive
    singular_values: Array  # all of them, kept or not
    leftover: Array  # (values,): the mean square of what the modes miss of the training snapshots

    def coefficients(self, Y: Array) -> Array:
        return sum((Y[:, at] - self.mean[at]) @ self.modes[:, at].T for at in _blocks(Y))  # type: ignore[return-value]

    def expand(self, coefficients: Array) -> Array:
        Y = coefficients.astype(self.modes.dtype) @ self.modes
        Y += self.mean
        return Y

    def expand_std(self, std: Array) -> Array:
        """The standard deviation of each value, from those of independent coefficients."""
        variance = np.empty((len(std), len(self.mean)))
        for at in _blocks(self.modes):
            variance[:, at] = std**2 @ self.modes[:, at] ** 2 + self.leftover[at]
        return np.sqrt(variance, out=variance)


def decompose(Y: Array, centre: bool = True, modes: int | None = None, energy: float = 1) -> Basis:
    """The leading `modes` of `Y`, (runs, values); else the fewest that hold `energy` of Σσ².

    A wide `Y` is taken by the method of snapshots: the left singular vectors are the eigenvectors
    of the Gram matrix, which is summed block by block.
    """
    mean = Y.mean(axis=0, dtype=float) if centre else np.zeros(Y.shape[1])
    if Y.shape[1] <= 4 * len(Y):
        left, sigma, _ = np.linalg.svd(Y - mean, full_matrices=False)
    else:
        centred = (Y[:, at] - mean[at] for at in _blocks(Y))
        squares, left = np.linalg.eigh(sum(block @ block.T for block in centred))
        left, sigma = left[:, ::-1], np.sqrt(np.maximum(squares[::-1], 0))
    noise = max(ROUND_OFF * sigma[0], 1e-14 * np.sqrt(len(Y)) * float(np.linalg.norm(mean)))
    held = np.cumsum(sigma**2)
    count = min(modes or int(np.searchsorted(held, energy * held[-1])) + 1, np.sum(sigma > noise))
    left = left[:, :count]
    shapes, leftover = np.empty((count, len(mean)), dtype=Y.dtype), np.empty(len(mean))
    for at in _blocks(Y):
        block = Y[:, at] - mean[at]
        along = left.T @ block
        shapes[:, at] = along / sigma[:count, None]
        leftover[at] = np.einsum("ij,ij->j", block, block) - np.einsum("ij,ij->j", along, along)
    for shape in shapes:
        shape *= np.sign(shape[np.abs(shape).argmax()])
    return Basis(mean, shapes, sigma, np.maximum(leftover, 0) / len(Y))


def _blocks(Y: Array) -> Iterator[slice]:
    width = max(BLOCK // max(len(Y), 1), 1)
    return (slice(start, start + width) for start in range(0, Y.shape[1], width))
