"""How often a design breaks its constraints when its inputs scatter."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from surrobench.analysis.sources import (
    EMULATOR,
    SIMULATOR,
    TYPICAL,
    Region,
    Source,
    Sources,
    check_count,
)
from surrobench.core.definition import Output
from surrobench.core.errors import InputError, unknown
from surrobench.core.problem import Problem
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Columns, Design, Generator
from surrobench.study.entry import make_problem
from surrobench.tabular.columns import read_designs

COLUMNS = ["mode", "method", "source", "probability", "low", "high", "r2", "calls", "failures"]
SYSTEM, FAILED_CALL, BROKEN_RULE = "(system)", "(failed call)", "(broken rule)"
MAX_SAMPLES = 10_000_000
CHUNK = 2**15  # draws at a time
REACH = 4.0  # surrogates are trained this many standard deviations to each side


def complementary_intersection(fails: Array) -> float:
    """The probability that any mode fails, from single modes and pairs (Youn et al. 2006).

    Mode i fails where Gᵢ > 0. GᵢGⱼ < 0 means that exactly one of two fails, so both do with
    Pᵢⱼ = (Pᵢ + Pⱼ − P(GᵢGⱼ < 0)) / 2.

    Parameters
    ----------
    fails : A boolean array (modes, draws), true where a mode fails.

    Returns
    -------
    Σᵢ max(0, Pᵢ − Σ_{j<i} Pᵢⱼ), with the modes sorted by falling Pᵢ: exact for two modes, and a
    lower bound for more.
    """
    draws, fails = fails.shape[1], fails[:, fails.any(axis=0)]  # the other draws add to no count
    fails = fails[np.argsort(-fails.sum(axis=1), kind="stable")]
    single, total = fails.sum(axis=1), 0.0
    for i, mode in enumerate(fails):
        both = (single[i] + single[:i] - (mode != fails[:i]).sum(axis=1)) / 2
        total += max(0, single[i] - both.sum())
    return float(total / draws)


def reliability(
    problem: Any,
    design: Design,
    scatter: Mapping[str, float | str],
    samples: int | None = None,
    *,
    minimum: Mapping[str, float] | None = None,
    maximum: Mapping[str, float] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The probability that each constraint is broken, and that any is, for each source.

    Each source is asked about the same draws. A failed call is a mode of its own and a failure of
    the system. So is a draw that breaks a rule, which is not simulated.

    Parameters
    ----------
    problem : A name, a problem file or a `Problem`.
    design : The value of each variable that is not fixed.
    scatter : The standard deviation of each input that scatters: a number, or a share of its value
        such as "5%". They are independent and normal, and are not cut off at their bounds.
    samples : The number of draws: by default 100,000, or 10,000 on a costly simulator.
    minimum, maximum : Limits on outputs, which add to the problem's or replace them.
    **options : Those of `Sources`: `surrogates`, `size`, `simulator`, `seed`, `out`, `jobs`,
        `dry_run` and `quiet`.

    Returns
    -------
    A frame with the columns `mode`, `method`, `source`, `probability`, `low`, `high`, `r2`, `calls`
    and `failures`. `low` to `high` is a 95 % interval. It allows for a draw being either safe or
    not if its call failed, or if a model's answer is within its own error of a limit.
    """
    problem, sources = make_problem(problem), Sources(**options)
    modes = _modes(problem, minimum or {}, maximum or {})
    mean = _mean(problem, design)
    deviation = {name: _deviation(problem, name, each, mean) for name, each in scatter.items()}
    if not deviation:
        raise InputError("give the scatter of at least one variable")
    deviation = {name: deviation[name] for name in mean if name in deviation}  # in a fixed order
    if samples is None:
        samples = 100_000 if problem.cheap or not sources.simulator else 10_000
    check_count("samples", samples, 10, MAX_SAMPLES)

    def decode(U: Array) -> Columns:
        designs = {name: np.repeat(value, len(U)) for name, value in mean.items()}
        for (name, sigma), u in zip(deviation.items(), U.T, strict=True):
            designs[name] = designs[name] + sigma * REACH * (2 * u - 1)
        return designs

    space = Space(tuple(map(Variable, deviation)))
    typical = _draws(np.random.default_rng(0), TYPICAL, space)
    region = Region(problem, [each.name for each in modes], decode, space, typical)
    if not region.obeys(typical).mean() > 0.01:
        rule = Counter(problem.broken_rules(decode(typical))).most_common(1)[0][0]
        raise InputError(
            f"the inputs scatter independently, so nearly every draw breaks the rule {rule!r}. "
            "Let only other variables scatter, or take the rule out if the simulator can do without"
        )
    with sources.opened(region, samples) as opened:
        rows = [row for s in opened for row in _rows(region, s, modes, samples, sources.seed)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _modes(
    problem: Problem, minimum: Mapping[str, float], maximum: Mapping[str, float]
) -> list[Output]:
    numbers = {each.name: each for each in problem.outputs if not each.shape}
    for limits in (minimum, maximum):
        for name, limit in limits.items():
            if name not in numbers:
                raise unknown("numeric output", name, numbers)
            if not math.isfinite(_number(limit)):
                raise InputError(f"the limit {limit!r} on {name!r} is not a number")
    modes = [
        replace(each, low=_limit(minimum, name, each.low), high=_limit(maximum, name, each.high))
        for name, each in numbers.items()
    ]
    if modes := [each for each in modes if each.low is not None or each.high is not None]:
        return modes
    raise InputError(f"{problem.name} has no constraint: give an output a minimum or a maximum")


def _limit(limits: Mapping[str, float], name: str, own: float | None) -> float | None:
    return float(limits[name]) if name in limits else own


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _mean(problem: Problem, design: Design) -> dict[str, Array]:
    """Every variable's value, as an array of one."""
    names, design = [each.name for each in problem.variables], dict(design)
    for name in design:
        if name not in names:
            raise unknown("variable", name, names)
    if missing := [name for name in names if name not in design | problem.constants]:
        raise InputError(f"the design needs a value for {', '.join(missing)}")
    try:
        mean = read_designs(problem, pd.DataFrame([design]))
    except InputError as error:
        raise InputError(str(error).replace("row 0, column", "the design's")) from None
    problem.refuse_broken_rules(mean)
    return mean


def _deviation(problem: Problem, name: str, given: float | str, mean: Columns) -> float:
    variables = {each.name: each for each in problem.variables}
    if name not in variables:
        raise unknown("variable", name, variables)
    each = variables[name]
    if each.unordered or len(each.choices) > 1 or each.type != "real":
        raise InputError(f"{name!r} takes only some values, so it cannot scatter")
    is_share = isinstance(given, str) and given.endswith("%")
    sigma = _number(str(given)[:-1]) / 100 * abs(mean[name][0]) if is_share else _number(given)
    if not 0 < sigma < math.inf:
        raise InputError(f"the scatter of {name!r} must come to a number above 0, not {given!r}")
    return float(sigma)


def _draws(rng: Generator, count: int, space: Space) -> Array:
    return 0.5 + rng.standard_normal((count, space.dimension)) / (2 * REACH)


def _rows(
    region: Region, source: Source, modes: list[Output], samples: int, seed: int
) -> list[list[Any]]:
    rng, chunks = np.random.default_rng([seed, 0]), []
    low = np.array([-math.inf if each.low is None else each.low for each in modes])
    high = np.array([math.inf if each.high is None else each.high for each in modes])
    # How many draws break each limit, and any: surely, and possibly.
    surely, possibly = np.zeros((2, len(modes) + 1), dtype=int)
    for start in range(0, samples, CHUNK):
        U = _draws(rng, min(CHUNK, samples - start), region.space)
        legal = region.obeys(U)
        Y, margin = np.full((2, len(U), len(modes)), math.nan)
        if legal.any():
            Y[legal], margin[legal] = source.answer(U[legal]), source.margin(U[legal])
        excess = np.maximum(low - Y, Y - high)  # NaN for a failed call, which may be either
        chunks.append(np.column_stack([excess > 0, np.isnan(Y).any(axis=1) & legal, ~legal]).T)
        for total, broken in ((surely, excess > margin), (possibly, ~(excess <= -margin))):
            total += [*broken.sum(axis=0), broken.any(axis=1).sum()]
    fails = np.hstack(chunks)
    *counts, lost, illegal = fails.sum(axis=1).tolist()

    def row(mode: str, count: int, least: int, most: int, r2: float = math.nan) -> list[Any]:
        # Clopper and Pearson's interval. Importing scipy.stats would outlast the analysis.
        bottom = betaincinv(least, samples - least + 1, 0.025) if least else 0.0
        top = betaincinv(most + 1, samples - most, 0.975) if most < samples else 1.0
        return [mode, "monte-carlo", source.name, count / samples, bottom, top, r2]

    each = zip(region.outputs, counts, surely, possibly, source.r2, strict=False)
    rows = [row(*mode) for mode in each]
    rows += [row(FAILED_CALL, lost, lost, lost)] if lost else []
    rows += [row(BROKEN_RULE, illegal, illegal, illegal)] if illegal else []
    rows.append(row(SYSTEM, int(fails.any(axis=0).sum()), surely[-1], possibly[-1]))
    rows.append([SYSTEM, "cim", source.name, complementary_intersection(fails), *[math.nan] * 3])
    calls = source.calls - illegal * (source.name in (SIMULATOR, EMULATOR))
    return [[*each, calls, lost] for each in rows]
