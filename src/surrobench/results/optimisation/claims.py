"""What a surrogate claimed, against what the simulator then said."""

import math

import numpy as np

from surrobench.core.types import Array
from surrobench.metrics.pareto import hypervolume
from surrobench.metrics.prediction import prediction_capability, r_squared
from surrobench.results.optimisation.quality import normalised
from surrobench.results.optimisation.results import Scales
from surrobench.results.optimisation.trace import Trace

WINDOW = 10  # rounds of fewer predictions are pooled with those before, up to this many


def claimed(trace: Trace) -> Array:
    """Rows that came with a prediction."""
    return np.flatnonzero(np.isfinite(trace.predicted).all(axis=1))


def _windows(trace: Trace, rows: Array) -> list[Array]:
    """For each batch among `rows`, its rows and as many earlier ones as make up a window."""
    ends = np.flatnonzero(np.diff(trace.batch[rows], append=-1)) + 1
    starts = np.maximum(np.minimum(np.r_[0, ends[:-1]], ends - WINDOW), 0)
    return [rows[start:end] for start, end in zip(starts, ends, strict=False)]


def final_claim(trace: Trace) -> Array:
    """Rows of the last window of predictions: for `nec`, the front it ended with."""
    rows = claimed(trace)
    return _windows(trace, rows)[-1] if len(rows) else rows


def capability(trace: Trace) -> tuple[Array, Array]:
    """Pc and R², (rows, objectives), at the last row of each batch with predictions; else NaN."""
    true = trace.outcome.F * trace.problem.signs
    pc, r2 = np.full((2, *true.shape), math.nan)
    rows = claimed(trace)
    rows = rows[~trace.outcome.failed[rows]]
    last_of_batch = np.searchsorted(trace.batch, trace.batch, side="right") - 1
    for window in _windows(trace, rows) if len(rows) else []:
        at, y, predicted = last_of_batch[window[-1]], true[window], trace.predicted[window]
        pc[at], r2[at] = prediction_capability(y, predicted), r_squared(y, predicted)
    return pc, r2


def false_front(trace: Trace, scales: Scales) -> dict[str, float]:
    """The hypervolume that the final claim promised, what those designs truly have, and the gap."""
    promised = delivered = math.nan
    if len(rows := final_claim(trace)):
        promised = hypervolume(normalised(trace.predicted[rows], scales))
        true = trace.outcome.F[rows[trace.scored[rows]]] * trace.problem.signs
        delivered = hypervolume(normalised(true, scales))
    return {
        "claimed_hypervolume": promised,
        "checked_hypervolume": delivered,
        "false_front_gap": promised - delivered,
    }
