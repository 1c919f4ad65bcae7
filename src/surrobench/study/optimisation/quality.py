"""How good a run's designs are, call by call, on scales that all methods share."""

import math
from collections.abc import Sequence

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.types import Array
from surrobench.metrics.pareto import REFERENCE, front_of, hypervolume, hypervolume_gain, igd_plus
from surrobench.study.optimisation.trace import Trace
from surrobench.study.results import Scales


def scales_of(problem: Problem, traces: Sequence[Trace]) -> Scales:
    """The problem's own scales and front where it has them, else those of the pooled runs."""
    signs = problem.signs
    pool = np.vstack([np.empty((0, len(signs))), *(t.outcome.F[t.scored] for t in traces)])
    front = pool[front_of(pool)] if problem.front is None else problem.front * signs
    ideal, nadir = np.zeros(len(signs)), np.ones(len(signs))
    if len(front):
        ideal, nadir = front.min(axis=0), front.max(axis=0)
        # A front with no extent, such as one point, takes its scale from the dominated designs.
        widest = np.vstack([front, pool]).max(axis=0)
        nadir = np.where(nadir > ideal, nadir, np.where(widest > ideal, widest, ideal + 1))
    ideal = ideal * signs if problem.ideal is None else np.array(problem.ideal, dtype=float)
    nadir = nadir * signs if problem.nadir is None else np.array(problem.nadir, dtype=float)
    pooled = problem.front is None and (problem.ideal is None or problem.nadir is None)
    reference_point = ideal + REFERENCE * (nadir - ideal)
    return Scales(ideal, nadir, reference_point, front * signs, pooled, problem.front is None)


def normalised(values: Array, scales: Scales) -> Array:
    """From the user's units and signs to 0 at the ideal and 1 at the nadir."""
    return (values - scales.ideal) / (scales.nadir - scales.ideal)


def chosen(trace: Trace) -> Array:
    """Rows of the run's result: its front, or best design, by what the strategy saw."""
    return front_of(np.where(trace.scored[:, None], trace.seen, np.nan))


def best_so_far(trace: Trace) -> dict[str, Array]:
    """`best` and `regret` before the first row and after each. With noise, the design that
    looked best is scored at its noise-free value, as it is the one a user would pick."""
    seen = np.r_[math.inf, np.where(trace.scored, trace.seen[:, 0], math.inf)]
    improves = np.r_[True, seen[1:] < np.minimum.accumulate(seen)[:-1]]
    leader = np.maximum.accumulate(np.where(improves, np.arange(len(seen)), 0))
    best = np.r_[math.inf, trace.outcome.F[:, 0]][leader]
    sign, optimum = trace.problem.signs[0], trace.problem.optimum
    regret = best - (math.nan if optimum is None else sign * optimum)
    round_off = (regret < 0) & (regret > -regret_floor(trace.problem))
    return {"best": sign * best, "regret": np.where(round_off, 0.0, regret)}


def regret_floor(problem: Problem) -> float:
    """The regret below which a problem counts as solved: six digits of its optimum."""
    return 1e-6 * max(abs(problem.optimum or 0), min(problem.span or 1, 1))


def front_so_far(trace: Trace, scales: Scales) -> dict[str, Array]:
    """`hypervolume` and `igd_plus` before the first row and after each."""
    points = normalised(trace.outcome.F * trace.problem.signs, scales)
    target, seen = normalised(scales.front, scales), trace.seen
    curve = np.tile([0.0, math.inf], (len(trace) + 1, 1))
    changed = np.zeros(len(trace) + 1, dtype=int)
    front, volume = np.empty(0, dtype=int), 0.0
    for i in np.flatnonzero(trace.scored):
        rivals = seen[front]
        if not (rivals <= seen[i]).all(axis=1).any():
            before, front = front, np.append(front[(rivals < seen[i]).any(axis=1)], i)
            if points.shape[1] > 3 and not trace.observed:  # with noise, a front may also lose
                volume += hypervolume_gain(points[i], points[before])
            else:
                volume = hypervolume(points[front])
            curve[i + 1] = volume, igd_plus(points[front], target)
            changed[i + 1] = i + 1
    curve = curve[np.maximum.accumulate(changed)]
    return {"hypervolume": curve[:, 0], "igd_plus": curve[:, 1]}
