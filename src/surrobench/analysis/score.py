"""Pareto indices of results that were made elsewhere."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.types import Array
from surrobench.metrics import pareto
from surrobench.metrics.scales import ideal_and_nadir
from surrobench.results.optimisation.quality import shares_by_seed
from surrobench.tabular.failures import penalty_rows
from surrobench.tabular.flags import infeasible_rows, run_states
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import column_named
from surrobench.tabular.values import find_column, need_column, numbers

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
MAX_OBJECTIVES = 10  # the cost of a hypervolume grows exponentially with them
COLUMNS = (
    "points", "left_out", "front", "hypervolume", "igd_plus", "onvgr", "hyperarea", "spacing",
    "spread",
)  # fmt: skip


def score(
    fronts: Source,
    objectives: Mapping[str, str],
    by: Sequence[str] | str = (),
    reference_point: Sequence[float] | None = None,
    reference_front: Source | None = None,
    failed_values: Sequence[float] = (),
) -> pd.DataFrame:
    """A row of indices for each group of rows that agree in the columns `by`.

    Parameters
    ----------
    fronts : A frame, a table file or a results folder, with a row for each design.
    objectives : Maps each objective's column to "min" or "max".
    by : The columns that tell groups apart. Each `problem` has its own scales, and ONVGR is shared
        among the groups of one `seed`; these two names may be in any letter case.
    reference_point : In the table's units, which the hypervolume then has. By default objectives
        are normalised to 0 at the ideal and 1 at the nadir, and it is 1.1 in each.
    reference_front : Sets the ideal, the nadir and the target of IGD+. By default it is the front
        of all groups.
    failed_values : Numbers that the simulator answers in place of failing.

    Returns
    -------
    A frame with the columns `by`, then `points`, `left_out` (infeasible, failed or lacking a
    number), `front`, `hypervolume`, `igd_plus`, `onvgr`, `hyperarea`, `spacing` and `spread`. Its
    `attrs["notes"]` states the scales.
    """
    signs = _signs(objectives)
    corner = None if reference_point is None else np.array(reference_point, dtype=float)
    if corner is not None and (corner.shape != signs.shape or not np.isfinite(corner).all()):
        raise InputError(f"the reference point needs {len(signs)} finite numbers, one an objective")
    by = [by] if isinstance(by, str) else list(by)
    keys, losses = _read(fronts, objectives, by, failed_values)
    known = None
    if reference_front is not None:
        known = _read(reference_front, objectives, [], failed_values)[1]
    problem_key, seed_key = find_column(keys, "problem"), find_column(keys, "seed")
    rows, notes = [], []
    # Problems share no scale, and only the runs of one seed are rivals.
    for problem, members in _groups(keys, [key for key in keys if key == problem_key]):
        pool = losses[members] if known is None else known
        target = pool[pareto.front_of(pool)]
        ideal, nadir = ideal_and_nadir(target, pool[np.isfinite(pool).all(axis=1)])
        extent = nadir - ideal
        groups = list(_groups(keys.iloc[members], list(keys)))
        sets = [losses[members[own]] for _, own in groups]
        best = [points[pareto.front_of(points)] for points in sets]
        shares = shares_by_seed(best, [labels.get(seed_key) for labels, _ in groups])
        for (labels, _), points, front, share in zip(groups, sets, best, shares, strict=True):
            unit = (front - ideal) / extent
            volume = pareto.hypervolume(*((unit,) if corner is None else (front, corner * signs)))
            indices = (
                len(points), np.sum(~np.isfinite(points).all(axis=1)), len(front), volume,
                pareto.igd_plus(unit, (target - ideal) / extent), share, volume,
                pareto.spacing(unit), pareto.spread(unit),
            )  # fmt: skip
            rows.append([*labels.values(), *indices])
        far = (ideal + pareto.REFERENCE * extent) * signs if corner is None else corner
        notes.append(
            "".join(f"{name}: " for name in problem.values())
            + f"Ideal {_point(ideal * signs)} and nadir {_point(nadir * signs)}, from "
            + ("the front of all rows. " if known is None else "the reference front. ")
            + f"Reference point {_point(far)}; hypervolume is "
            + ("normalised." if corner is None else "in the table's own units.")
        )
        if known is None and corner is None:
            notes += _reversals([labels for labels, _ in groups], best, ideal, extent)
        if len(target) and corner is not None and not (target < corner * signs).all(axis=1).any():
            notes.append("No point is better than the reference point in every objective.")
    table = pd.DataFrame(rows, columns=[*keys, *COLUMNS])
    table.attrs["notes"] = notes
    return table


def _reversals(
    labels: list[dict[str, Any]], fronts: list[Array], ideal: Array, extent: Array
) -> Iterator[str]:
    """Says so if the first group leads some other only on the scales that third ones set."""
    volumes = [pareto.hypervolume((front - ideal) / extent) for front in fronts]
    first, ahead = int(np.argmax(volumes)), []
    names = ["/".join(map(str, each.values())) for each in labels]
    for name, front in zip(names, fronts, strict=True):
        pool = np.vstack([fronts[first], front])
        low, high = ideal_and_nadir(pool[pareto.front_of(pool)], pool)
        own, rival = (pareto.hypervolume((f - low) / (high - low)) for f in (fronts[first], front))
        if rival > own and len(fronts) > 2:
            ahead.append(name)
    if ahead:
        yield (
            f"No clear winner: {names[first]} has the largest hypervolume, but on the scales of "
            f"the two alone it is behind {', '.join(ahead[:3])}. Give a reference point."
        )


def _signs(objectives: Mapping[str, str]) -> Array:
    if not 2 <= len(objectives) <= MAX_OBJECTIVES:
        raise InputError(f"give 2 to {MAX_OBJECTIVES} different objectives, as in A:min,B:max")
    for name, goal in objectives.items():
        if goal not in ("min", "max"):
            raise InputError(f"objective {name!r}: write {name}:min or {name}:max")
    return np.array([1.0 if goal == "min" else -1.0 for goal in objectives.values()])


def _read(
    source: Source, objectives: Mapping[str, str], by: list[str], failed_values: Sequence[float]
) -> tuple[pd.DataFrame, Array]:
    """The grouping columns, and the objectives minimised: NaN in a row that cannot be scored."""
    is_file = not isinstance(source, pd.DataFrame)
    table = (
        source if isinstance(source, pd.DataFrame) else read_table(source, shared_calls_once=False)
    )
    try:
        cells = [table[column_named(table, str(name))] for name in objectives]
        used = [*(str(each.name) for each in cells), *by]
        unscored = np.logical_or(*run_states(table, cells, used))
        answered = ~unscored & np.all([each.notna() for each in cells], axis=0)
        unscored[answered] = infeasible_rows(table[answered], used[: len(cells)])
        cells = [each.mask(unscored) for each in cells]
        losses = np.column_stack([numbers(each) for each in cells])
        losses[penalty_rows(cells, failed_values, len(table))] = math.nan
        if is_file and "set" in by and find_column(table, "set") is None:
            table["set"] = np.cumsum(np.diff(table.index, prepend=-1) > 1)  # blank lines part them
        keys = pd.DataFrame({name: table[need_column(table, name)] for name in by}, table.index)
        if taken := set(by) & set(COLUMNS):
            raise InputError(f"{taken.pop()!r} is a column of the answer; rename that column")
        if not np.isfinite(losses).all(axis=1).any():
            raise InputError("no row is feasible and has a number for every objective")
    except InputError as error:
        raise InputError(f"{source}: {error}" if is_file else str(error)) from None
    return keys, losses * _signs(objectives)


def _groups(keys: pd.DataFrame, by: list[Any]) -> Iterator[tuple[dict[Any, Any], Array]]:
    """(labels, positions of the rows), in the order of the table."""
    if not by:
        yield {}, np.arange(len(keys))
        return
    for values, rows in keys.reset_index(drop=True).groupby(by, sort=False, dropna=False):
        yield dict(zip(by, values, strict=True)), rows.index.to_numpy()


def _point(values: Array) -> str:
    return f"({', '.join(f'{value + 0.0:.6g}' for value in values)})"
