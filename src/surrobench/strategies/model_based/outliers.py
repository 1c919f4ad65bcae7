"""Keep a few huge values from hiding the differences among the good ones.

A model fitted to values from 0 to 1e10 cannot tell 0.1 from 0.2. So before any model-based
strategy sees a history, two kinds of output are changed, and all others are left exactly as they
are. Nothing here reaches a score or a results file.

- A penalty is far above all other values, across a gap. Its call is taken to have failed.
- A heavy tail spans many decades with no such gap. It is put on a logarithmic scale.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array

WIDE_GAP = 100  # times the range of the values below it: a penalty, whatever lies above
FLAT_GAP = 1.5  # the same, where the values above are equal but for `FLAT` of the gap
FLAT = 1e-3
HEAVY = 1e3  # the largest value over the initial design's median, both counted from the best
LIGHT = 10  # the same ratio, for the values below a wide gap
ON_LIMIT = 1e-6  # a constraint this near to 0 was aimed there, and shows no typical size
CLUSTER = 0.1  # designs this near in every coordinate count once towards a scale
SAMPLE = 200  # of a long history, so many first rows and so many of the rest are compared


@dataclass(frozen=True)
class LogTail:
    """A monotone map: the identity from `low` to `high`, and logarithmic some `scale` beyond."""

    low: float = -np.inf
    high: float = np.inf
    scale: float = 1.0

    def __call__(self, y: Array) -> Array:
        inside = np.clip(y, self.low, self.high)
        return inside + np.sign(y - inside) * self.scale * np.log1p(np.abs(y - inside) / self.scale)

    def inverse(self, w: Array) -> Array:
        inside = np.clip(w, self.low, self.high)
        exponent = np.minimum(np.abs(w - inside) / self.scale, 200)  # short of overflow
        return inside + np.sign(w - inside) * self.scale * np.expm1(exponent)


def without_outliers(history: History) -> tuple[History, list[LogTail]]:
    """The history as a strategy is to see it, and the map of each column of F and then of G."""
    values, count = np.hstack([history.F, history.G]), history.F.shape[1]
    # A search gathers its designs at the optimum, and those show no typical value.
    spread = spread_rows(history.X)
    design = spread[: max(np.count_nonzero(history.round == 0), 6)]
    penalised = np.zeros(len(history), dtype=bool)
    for j, y in enumerate(values.T):
        penalised |= _is_penalty(y, y[spread], y[design]) & (j < count or y > 0)
    values[penalised] = np.nan

    kept = [(-np.inf, np.fmin.reduce(y, initial=np.inf)) for y in values.T[:count]]
    kept += [(0.0, 0.0)] * history.G.shape[1]  # so that no constraint changes its sign
    for lower, upper in history.bands:
        width = np.fmin.reduce(history.G[:, lower] + history.G[:, upper], initial=0)
        kept[count + lower] = kept[count + upper] = (width, 0.0)
    sizes = values.copy()
    sizes[:, count:][np.abs(history.G) < ON_LIMIT] = 0
    tails = [_tail(y, *ends, spread, design) for y, ends in zip(sizes.T, kept, strict=True)]
    if not penalised.any() and all(tail == LogTail() for tail in tails):
        return history, tails

    def audit(X: Array, predicted: Array) -> None:
        history.audit(X, restore(predicted, tails))

    values = np.column_stack([tail(y) for tail, y in zip(tails, values.T, strict=True)])
    return replace(history, F=values[:, :count], G=values[:, count:], audit=audit), tails


def restore(F: Array, tails: list[LogTail]) -> Array:
    """Predicted objectives, back on their own scale."""
    return np.column_stack([tail.inverse(y) for tail, y in zip(tails, F.T, strict=False)])


def spread_rows(X: Array) -> Array:
    """The rows that are not in a cluster with an earlier one."""
    rows = np.r_[: min(len(X), SAMPLE), SAMPLE : len(X) : len(X) // SAMPLE + 1]
    near = cdist(X[rows], X[rows], "chebyshev") <= CLUSTER
    return rows[~np.tril(near, -1).any(axis=1)]


def _is_penalty(y: Array, spread: Array, initial: Array) -> Array:
    """Which values lie above the lowest gap that sets penalties apart.

    `spread` are those of designs that lie apart, and `initial` the first of them.
    """
    levels, counts = np.unique(y[np.isfinite(y)], return_counts=True)
    if len(levels) < 2:
        return np.zeros(len(y), dtype=bool)
    gap, below, above = np.diff(levels), levels[:-1] - levels[0], levels[-1] - levels[1:]
    # A search that has converged leaves a gap too, but with most of the box above it.
    spread, initial = np.sort(spread[np.isfinite(spread)]), np.unique(initial[np.isfinite(initial)])
    initial_below = np.searchsorted(initial, levels[:-1], "right")
    wide = (gap > WIDE_GAP * below) & (initial_below >= 3)
    wide &= np.searchsorted(spread, levels[:-1], "right") >= len(spread) / 3
    # A heavy tail has wide gaps too, but the values below them are themselves far apart.
    wide[wide] = below[wide] < LIGHT * (initial[(initial_below[wide] - 1) // 2] - levels[0])
    flat = (gap > FLAT_GAP * below) & (above <= FLAT * gap)
    flat &= counts.sum() - np.cumsum(counts)[:-1] >= 2
    # An output with two or three levels is flat too, so it must then be of another magnitude.
    flat[:2] &= gap[:2] > WIDE_GAP * np.abs(levels[:-1][:2]).max()
    flat[:1] &= levels[0] != 0
    return y > levels[:-1][wide | flat].min(initial=np.inf)


def _tail(y: Array, low: float, high: float, spread: Array, design: Array) -> LogTail:
    """A logarithm beyond `low` and `high` if the values reach very far; else the identity."""
    beyond = np.abs(y - np.clip(y, low, high))
    initial, typical = (np.sort(beyond[rows][beyond[rows] > 0]) for rows in (design, spread))
    if len(initial) < 3 or np.nanmax(beyond) < HEAVY * initial[(len(initial) - 1) // 2]:
        return LogTail()
    return LogTail(low, high, float(typical[(len(typical) - 1) // 10]))
