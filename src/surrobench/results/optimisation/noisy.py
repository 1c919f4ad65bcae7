"""A run on a noisy simulator as it is scored: by estimates, and at its end by fresh repeats."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from surrobench.core.types import Array
from surrobench.results.optimisation.trace import Trace
from surrobench.storage.journal import Record

LEVEL = 0.025  # at which the repeats must show that a limit is broken


def estimated(trace: Trace, record: Record) -> Trace:
    """`trace` with estimates in place of its readings, and the repeats' means where it has them."""
    problem = trace.problem
    dearest = np.flatnonzero(problem.at_dearest(trace.values))  # the rows that the record counts
    rows = dearest[np.array(record["rows"], dtype=int)]
    estimates = np.full((len(trace), len(problem.objectives)), np.nan)
    estimates[dearest] = np.reshape(record["estimates"], (len(dearest), len(problem.objectives)))
    observed = {each.name: estimates[:, j] for j, each in enumerate(problem.objectives)}
    values = {name: each.copy() for name, each in (trace.values | observed).items()}
    readings = {name: np.array(each) for name, each in record["readings"].items()}
    passed = np.ones(len(rows), dtype=bool)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # repeats may fail
        for name, each in readings.items():
            values[name][rows] = np.nanmean(each, axis=1)
            passed &= np.isfinite(values[name][rows])
        for name, bound, factor in problem.limits:
            if name in readings:
                passed &= ~_is_above_zero(factor * (readings[name] - bound))
    likely = np.zeros(len(trace), dtype=bool)
    likely[dearest] = record["likely"]
    likely[rows[~passed]] = False
    return replace(trace, values=values, observed=observed, likely=likely, recommended=rows[passed])


def _is_above_zero(readings: Array) -> Array:
    """For each row, a one-sided t-test of its mean, with the variance pooled over the rows."""
    counts, means = np.isfinite(readings).sum(axis=1), np.nanmean(readings, axis=1)
    freedom = max(np.maximum(counts - 1, 0).sum(), 1)
    variance = np.nansum((readings - means[:, None]) ** 2) / freedom
    return means > stdtrit(freedom, 1 - LEVEL) * np.sqrt(variance / counts)
