"""How good a run's designs are, call by call, on scales that all methods share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.types import Array
from surrobench.metrics.pareto import (
    REFERENCE,
    front_of,
    hypervolume,
    hypervolume_gain,
    igd_plus,
    onvgr,
)
from surrobench.metrics.scales import ideal_and_nadir, largest_ordinary
from surrobench.results.optimisation.results import Scales
from surrobench.results.optimisation.trace import Trace


def scales_of(problem: Definition, traces: Sequence[Trace]) -> Scales:
    """The problem's own scales and front where it has them, else those of the pooled runs."""
    nothing = np.empty((0, len(problem.signs)))
    return pooled_scales(problem, np.vstack([nothing, *(t.outcome.F[t.scored] for t in traces)]))


def pooled_scales(problem: Definition, pool: Array) -> Scales:
    """As `scales_of`, from a pool of minimised objectives."""
    signs = problem.signs
    front = pool[front_of(pool)] if problem.front is None else problem.front * signs
    ideal, nadir = ideal_and_nadir(front, pool)
    ideal = ideal * signs if problem.ideal is None else np.array(problem.ideal, dtype=float)
    nadir = nadir * signs if problem.nadir is None else np.array(problem.nadir, dtype=float)
    pooled = problem.front is None and (problem.ideal is None or problem.nadir is None)
    reference_point = ideal + REFERENCE * (nadir - ideal)
    return Scales(ideal, nadir, reference_point, front * signs, pooled, problem.front is None)


def shares_by_seed(fronts: Sequence[Array], seeds: Sequence[Any]) -> Array:
    """The ONVGR of each front, among those with its seed."""
    shares, group = np.zeros(len(fronts)), pd.factorize(pd.Series(seeds), use_na_sentinel=False)[0]
    for rivals in (np.flatnonzero(group == each) for each in np.unique(group)):
        shares[rivals] = onvgr([fronts[i] for i in rivals.tolist()])
    return shares


def objectives(problem: Definition, designs: pd.DataFrame) -> Array:
    """Those of rows of `fronts`, as they were scored: free of any noise that was added."""
    suffix = "_noise_free" if problem.noise else ""
    return designs[[each.name + suffix for each in problem.objectives]].to_numpy(dtype=float)


def normalised(values: Array, scales: Scales) -> Array:
    """From the user's units and signs to 0 at the ideal and 1 at the nadir."""
    return (values - scales.ideal) / (scales.nadir - scales.ideal)


def chosen(trace: Trace) -> Array:
    """Rows of the run's result: its front, or best design, by what the strategy saw."""
    if trace.recommended is not None:
        return trace.recommended[front_of(trace.outcome.F[trace.recommended])]
    rows = np.flatnonzero(trace.scored)
    if trace.seen.shape[1] == 1:  # spares a sort
        rows = rows[trace.seen[rows, 0] == np.nanmin(trace.seen[rows], initial=math.inf)]
    return rows[front_of(trace.seen[rows])]


def best_so_far(trace: Trace, floor: float) -> dict[str, Array]:
    """`best` and `regret` before the first row and after each. With noise, the design that
    looked best is scored at its noise-free value, as it is the one a user would pick."""
    seen = np.r_[math.inf, np.where(trace.scored, trace.seen[:, 0], math.inf)]
    improves = np.r_[True, seen[1:] < np.minimum.accumulate(seen)[:-1]]
    leader = np.maximum.accumulate(np.where(improves, np.arange(len(seen)), 0))
    best = np.r_[math.inf, trace.outcome.F[:, 0]][leader]
    if trace.recommended is not None:
        best[-1] = trace.outcome.F[trace.recommended, 0].min(initial=math.inf)
    sign, optimum = trace.problem.signs[0], trace.problem.optimum
    regret = best - (math.nan if optimum is None else sign * optimum)
    round_off = (regret < 0) & (regret > -floor)
    return {"best": sign * best, "regret": np.where(round_off, 0.0, regret)}


def regret_floor(problem: Definition, traces: Sequence[Trace]) -> float:
    """The regret below which a problem counts as solved: six digits of its optimum.

    An optimum near 0 gets six digits of the objective's span, if that is under 1. Where the
    problem states none, the power of ten above the largest regret of any call stands in for it,
    outliers such as penalty values aside.
    """
    if problem.optimum is None:
        return 0.0
    span = problem.span
    if not span:
        name = problem.objectives[0].name
        values = np.concatenate([t.values[name][problem.at_dearest(t.values)] for t in traces])
        regrets = np.unique(np.abs(values[np.isfinite(values)] - problem.optimum))
        largest = largest_ordinary(regrets) if len(regrets) else 0
        span = 10.0 ** math.ceil(math.log10(largest or 1))
    return 1e-6 * max(abs(problem.optimum), min(span, 1))


def front_so_far(trace: Trace, scales: Scales) -> dict[str, Array]:
    """`hypervolume` and `igd_plus` before the first row and after each."""
    points = normalised(trace.outcome.F * trace.problem.signs, scales)
    target, seen = normalised(scales.front, scales), trace.seen
    curve = np.tile([0.0, math.inf], (len(trace) + 1, 1))
    changed = np.zeros(len(trace) + 1, dtype=int)
    front, volume = np.empty(0, dtype=int), 0.0
    columns, shortfall = target.T.copy(), np.full(len(target), math.inf)
    for i in np.flatnonzero(trace.scored):
        rivals = seen[front]
        if (rivals <= seen[i]).all(axis=1).any():
            continue
        before, front = front, np.append(front[(rivals < seen[i]).any(axis=1)], i)
        changed[i + 1] = i + 1
        if trace.observed:  # with noise, a front may also lose what it had
            curve[i + 1] = hypervolume(points[front]), igd_plus(points[front], target)
            continue
        if points.shape[1] > 3:
            volume += hypervolume_gain(points[i], points[before])
        elif (points[i] < REFERENCE).all():
            volume = hypervolume(points[front])
        # IGD+ is the mean of each reference point's least shortfall, which can only fall.
        squares = (np.maximum(points[i][:, None] - columns, 0) ** 2).sum(axis=0)
        shortfall = np.minimum(shortfall, np.sqrt(squares))
        curve[i + 1] = volume, shortfall.mean() if len(target) else math.inf
    curve = curve[np.maximum.accumulate(changed)]
    if trace.recommended is not None:
        final = points[trace.recommended]
        curve[-1] = hypervolume(final), igd_plus(final, target)
    return {"hypervolume": curve[:, 0], "igd_plus": curve[:, 1]}
