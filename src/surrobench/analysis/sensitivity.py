"""Which variables matter: Sobol indices over the problem's box."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from surrobench.analysis.sources import TYPICAL, Region, Source, Sources, check_count
from surrobench.core.errors import InputError, unknown
from surrobench.core.problem import Problem
from surrobench.core.types import Array
from surrobench.metrics.errors import Z95
from surrobench.simulators.emulator import MOST_FAR
from surrobench.study.entry import make_problem

INDICES = ["first", "first_low", "first_high", "total", "total_low", "total_high"]
COLUMNS = ["output", "variable", "source", *INDICES, "r2", "calls", "failures"]
MAX_SAMPLES = 2**16
MOST_LOST = 0.1  # share of the samples; past it, those left no longer stand for the box


def sensitivity(
    problem: Any, outputs: Sequence[str] = (), samples: int | None = None, **options: Any
) -> pd.DataFrame:
    """Sobol indices with 95 % intervals, a row for each output, variable and source.

    The `first` index Var(E[y | xᵢ]) / Var y is the share of the variance that a variable causes
    alone. The `total` one, 1 − Var(E[y | all but xᵢ]) / Var y, adds its interactions. Variables are
    independent, and uniform on their own scales; conditions stay held. A problem with
    rules among its free variables is refused.

    Each source is asked about the same samples × (variables + 2) designs. Where calls fail, an
    output `failure` shows what causes it.

    Parameters
    ----------
    problem : A name, a problem file or a `Problem`.
    outputs : Their names; by default the objectives and constraints.
    samples : A power of 2: by default 4096, or 1024 on a costly simulator.
    **options : Those of `Sources`: `surrogates`, `size`, `simulator`, `seed`, `out`, `jobs`,
        `dry_run` and `quiet`.

    Returns
    -------
    A frame with the columns `output`, `variable`, `source`, `first` and `total` (each with `_low`
    and `_high`), `r2`, `calls` and `failures`. A model's intervals include its own error.
    """
    problem, sources = make_problem(problem), Sources(**options)
    names, space = _outputs(problem, outputs), problem.space
    if not space.dimension:
        raise InputError(f"{problem.name} has no variable that is free to vary")
    if space.region:
        raise InputError(
            f"Sobol indices need variables that vary independently, and {problem.name} has rules "
            "that tie some together. Narrow the bounds to a box that obeys the rules, and take the "
            "rules out"
        )
    if samples is None:
        samples = 4096 if problem.cheap or not sources.simulator else 1024
    check_count("samples", samples, 16, MAX_SAMPLES)
    if samples.bit_count() != 1:
        nearest = 2 ** round(math.log2(samples))
        raise InputError(f"samples = {samples}: a Sobol' sample is a power of 2, such as {nearest}")
    typical = np.random.default_rng(0).random((TYPICAL, space.dimension))
    region = Region(problem, names, problem.decode, space, typical)
    with sources.opened(region, samples * (space.dimension + 2)) as opened:
        if problem.noisy and sources.simulator:
            sources.tell("The simulator is noisy: the noise's share is part of every total index.")
        rows = [row for each in opened for row in index_rows(region, each, samples, sources)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _outputs(problem: Problem, wanted: Sequence[str]) -> list[str]:
    numbers = [each.name for each in problem.outputs if not each.shape]
    if not numbers:
        raise InputError(f"{problem.name} has only array outputs, and indices need a number")
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for name in wanted:
        if name not in numbers:
            raise unknown("numeric output", name, numbers)
    used = [each.name for each in problem.objectives] + [name for name, _, _ in problem.limits]
    return list(dict.fromkeys(wanted or used or numbers))


def index_rows(region: Region, source: Source, samples: int, sources: Sources) -> list[list[Any]]:
    Y = _saltelli(source.answer, region.space.dimension, samples, sources.seed)
    failed = np.isnan(Y[:, :, 0])  # a failed call has no output at all
    whole = ~failed.any(axis=1)
    values = {name: Y[whole, :, k] for k, name in enumerate(region.outputs)}
    if lost := int((~whole).sum()):
        if lost > MOST_LOST * samples:
            values = {name: each[:0] for name, each in values.items()}
            effect = "too many for any index: narrow the bounds, or use a surrogate"
        else:
            effect = "and are left out: the indices describe the rest of the box"
        sources.tell(f"{lost:,} of {samples:,} samples hold a failed call, {effect}.")
        values["failure"] = failed.astype(float)
    rows, errors = [], [*map(_rms_error, source.margin(region.typical).T), 0.0]
    for (name, y), r2, error in zip(values.items(), [*source.r2, math.nan], errors, strict=False):
        for variable, each in zip(region.space.variables, _indices(y, error), strict=True):
            rows.append([name, variable.name, source.name, *each, r2, source.calls, failed.sum()])
    return rows


def _saltelli(answer: Callable[[Array], Array], dimension: int, samples: int, seed: int) -> Array:
    """Outputs (samples, dimension + 2, outputs) at A, at A with each column from B, and at B."""
    A, B = np.hsplit(qmc.Sobol(2 * dimension, rng=seed).random(samples), 2)
    mixed = [answer(np.where(np.arange(dimension) == j, B, A)) for j in range(dimension)]
    return np.stack([answer(A), *mixed, answer(B)], axis=1)


def _rms_error(margins: Array) -> float:
    """A model's error over the box. The few far points count as the worst of the others."""
    if (far := np.isinf(margins)).mean() > MOST_FAR:
        return math.inf
    return math.sqrt(np.mean(np.where(far, margins[~far].max(), margins) ** 2)) / Z95


def _indices(y: Array, error: float) -> Array:
    """`INDICES` of each variable; NaN where the output has no variance to share out.

    With y centred, first = mean(y_B (yᵢ − y_A)) / V and total = mean((yᵢ − y_A)² / 2) / V (Saltelli
    et al. 2010), where V = mean(v) and v = (y_A² + y_B²) / 2. A ratio S = mean(u) / V has the
    standard error std(u − S·v) / (V √samples): what a bootstrap gives, at a hundredth of the cost.

    An index is sin²θ, θ being the angle between the centred output and the functions that lack the
    variable's effect. A model whose root mean square `error` is ε is turned from the truth by at
    most arcsin(ε / √V), so each end of the interval is moved outwards by that angle.
    """
    if not len(y) or np.ptp(y[:, [0, -1]]) <= 1e-12 * np.abs(y).max():
        return np.full((y.shape[1] - 2, len(INDICES)), math.nan)
    a, mixed, b = np.hsplit(y - y[:, [0, -1]].mean(), [1, -1])
    v, columns = (a**2 + b**2) / 2, []
    for u in (b * (mixed - a), (mixed - a) ** 2 / 2):
        index = u.mean(axis=0) / v.mean()
        margin = Z95 * (u - index * v).std(axis=0, ddof=1) / (v.mean() * math.sqrt(len(y)))
        low, high = index - margin, index + margin
        if turn := math.asin(min(error / math.sqrt(v.mean()), 1)):
            low, high = np.fmin(low, _turned(low, -turn)), np.fmax(high, _turned(high, turn))
        columns += [index, low, high]
    return np.column_stack(columns)


def _turned(index: Array, angle: float) -> Array:
    return np.sin(np.clip(np.arcsin(np.sqrt(np.clip(index, 0, 1))) + angle, 0, math.pi / 2)) ** 2
