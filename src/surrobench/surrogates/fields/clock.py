"""A clock on which the runs of a transient look most alike: s = (t exp(w·x))^p.

Inputs often change the pace of a process more than its course. The rates w are those under which
one curve of s fits all the histories best. The power p is 1, or 1/2 for what diffuses.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from surrobench.core.types import Array
from surrobench.surrogates.fields.basis import decompose
from surrobench.surrogates.fields.spline import Spline, best_spline
from surrobench.surrogates.tuning import subsample

MAX_ROWS = 2000  # runs x instants that are learned from
TUNING_RUNS = 25
TUNING_PLACES = 200


@dataclass(frozen=True, eq=False)
class Clock:
    centre: Array
    rates: Array
    power: float

    def rows(self, X: Array, times: Array) -> Array:
        """(x, s) at each of the `times`, (runs, instants), run after run."""
        s = (times * np.exp((X - self.centre) @ self.rates)[:, None]) ** self.power
        return np.column_stack([X.repeat(times.shape[1], axis=0), s.ravel()])


def choose_clock(
    X: Array, durations: Array, instants: Array, y: Array
) -> tuple[Clock, Array] | None:
    """The clock that best predicts runs left out, and which instants to learn from.

    None if the histories, (runs, instants, places), are better learned in normalised time.
    """
    most = MAX_ROWS // len(X)
    X, runs = subsample(X, np.arange(len(X)), TUNING_RUNS)
    durations, y = durations[runs], y[runs, :, :: -(-y.shape[2] // TUNING_PLACES)].astype(float)
    whole = _coefficients(y.reshape(len(X), -1))
    if not whole.size or most < 2:
        return None
    to_beat = best_spline(np.column_stack([X, durations]), whole).error / np.sqrt(y[0].size)
    kept, lost = _thinned(instants, y, most, to_beat / 20)
    times, y = np.outer(durations, instants[kept]), y[:, kept]
    C = _coefficients(y.reshape(times.size, -1))
    if not C.size:
        return None

    def error(clock: Clock) -> float:
        spline = Spline(clock.rows(X, times), C, degree=2, run=len(kept))
        return np.hypot(spline.error / np.sqrt(y[0].size), lost)

    paces = [np.zeros(X.shape[1]), *(_rates(X, times, C, sized) for sized in (False, True))]
    errors = {clock: error(clock) for clock in (Clock(X.mean(axis=0), w, 0.5) for w in paces)}
    even = replace(min(errors, key=errors.__getitem__), power=1)
    errors[even] = error(even)
    best = min(errors, key=errors.__getitem__)
    return (best, kept) if errors[best] < to_beat else None


def _coefficients(Y: Array) -> Array:
    return decompose(Y).coefficients(Y)


def _thinned(instants: Array, y: Array, most: int, enough: float) -> tuple[Array, float]:
    """The fewest evenly spread instants from which the rest follow, and the error left in those."""
    most, count = min(most, len(instants)), 10
    while True:
        kept = np.linspace(0, len(instants) - 1, min(count, most)).round().astype(int)
        filled = CubicSpline(instants[kept], y[:, kept], axis=1)(instants)
        lost = np.sqrt(np.mean((filled - y) ** 2))
        if lost <= enough or count >= most:
            return kept, lost
        count += count // 3


def _rates(X: Array, times: Array, C: Array, sized: bool) -> Array:
    """The w of the least-squares fit C ≈ a constant + exp(v·x) × a polynomial that is 0 at s = 0.

    Unless `sized`, v = 0. A larger response and a faster one are hard to tell apart, so try both.
    """
    if not X.shape[1]:
        return np.zeros(0)
    span = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), np.inf)
    U, C = ((X - X.mean(axis=0)) / span).repeat(times.shape[1], axis=0), C[:, :10] / np.abs(C).max()

    def misfit(both: Array) -> Array:
        pace, *size = np.exp(both.reshape(-1, len(span)) @ U.T)
        s = times.ravel() * pace
        s /= s.max()
        curves = np.prod([s, *size], axis=0)[:, None] * chebvander(2 * s - 1, 6)
        curves = np.column_stack([np.ones(len(s)), curves])
        return (C - curves @ np.linalg.lstsq(curves, C, rcond=1e-8)[0]).ravel()

    found = least_squares(misfit, np.zeros((1 + sized) * len(span)), bounds=(-10, 10), max_nfev=20)
    return found.x[: len(span)] / span
