"""The user's table as a problem whose only evidence is its own rows, held out in turn."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import RESERVED, Output
from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem
from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.study.accuracy.levels import Levels, level_ranks, read_fidelity
from surrobench.study.accuracy.samples import array_digest
from surrobench.study.accuracy.splits import OVER_THE_BOX, left_out, table_splits
from surrobench.surrogates import folds, spacing
from surrobench.tabular.evaluations import FIDELITY
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import column_named, labels, read_records
from surrobench.tabular.rest import other_columns
from surrobench.tabular.values import LEFT_OUT, listed

MIN_ROWS = 5
RANDOM = "random folds"
SNAPSHOTS = "snapshots"


def table_problem(
    table: Any,
    inputs: Sequence[str],
    outputs: Sequence[str] = (),
    group: Sequence[str] = (),
    choices: Sequence[str] = (),
    snapshots: str | None = None,
    failed_values: Sequence[float] = (),
    fidelity: Mapping[str, Any] | None = None,
) -> Problem:
    """`table` is a path or a frame. With `snapshots`, the output is that file's row for each.

    `fidelity` names a column and its levels, cheapest first. Only the last level is scored.
    """
    if fidelity and snapshots:
        raise InputError("snapshots have no fidelity levels; keep only the rows of the dearest")
    if isinstance(table, pd.DataFrame):
        frame, name = table, "table"
    else:
        frame, name = _read(Path(table), bool(snapshots)), Path(table).stem
    for column, levels in ({} if fidelity else frame.attrs.get(FIDELITY, {})).items():
        made = [each for each in levels if (frame[column] == each).any()]  # in a results folder
        fidelity = {column: made} if len(made) > 1 else None
    arrays = {}
    if snapshots:
        from surrobench.study.accuracy.snapshots import read_snapshots

        arrays[SNAPSHOTS] = read_snapshots(Path(snapshots), len(frame))
    try:
        roles = inputs, outputs, group, choices
        return _problem(name, frame, *roles, arrays, failed_values, fidelity)
    except InputError as error:
        raise InputError(f"{name if frame is table else table}: {error}") from None


def _read(path: Path, for_snapshots: bool) -> pd.DataFrame:
    if not for_snapshots:
        return read_table(path)
    from surrobench.study.accuracy.snapshots import read_parameters

    return read_parameters(path)


def _problem(
    name: str,
    frame: pd.DataFrame,
    inputs: Sequence[str],
    outputs: Sequence[str],
    group: Sequence[str],
    choices: Sequence[str],
    arrays: dict[str, Array],
    failed_values: Sequence[float],
    fidelity: Mapping[str, Any] | None,
) -> Problem:
    # Results have columns of these names. Letter case tells the user's apart, and still finds them.
    frame = frame.rename(columns=lambda k: k.capitalize() if k in RESERVED else str(k))
    level, names = read_fidelity(frame, fidelity) if fidelity else (None, [])
    inputs, outputs, group, choices = _roles(frame, inputs, outputs, group, choices, level)
    if len(frame) < MIN_ROWS or not inputs:
        raise InputError(f"cross-validation needs an input and at least {MIN_ROWS} rows")
    records = read_records(frame, {each: {} for each in inputs}, outputs, choices, failed_values)
    kept = slice(None) if records.kept.all() else records.kept  # a slice copies nothing
    columns = records.columns | {k: v[kept] for k, v in arrays.items()}
    rows, levels = frame[records.kept], None
    if level:
        levels = Levels(columns, level_ranks(rows[level], names))
        dearest = levels.ranks == len(names) - 1
        columns = {name: values[dearest] for name, values in columns.items()}
    repeats = folds.groups_of([columns[each] for each in inputs])
    if (distinct := repeats.max() + 1) < MIN_ROWS:
        where = f" at {level} = {names[-1]}" if level else ""
        few = f"{MIN_ROWS} complete rows{where} must differ in their inputs, not {distinct}."
        raise InputError(" ".join([few, *(n for n in records.notes if n.startswith(LEFT_OUT))]))
    notes = [f"{len(repeats):,} rows, with the inputs {listed(inputs, 20)}.", *records.notes]
    constant = [each for each in outputs if np.nanmin(columns[each]) == np.nanmax(columns[each])]
    notes += [f"{each} never varies, so there is nothing to learn of it." for each in constant]
    space = Space(tuple(each for each in records.variables if each.levels > 1))
    X = space.features(space.encode(columns))
    near = spacing.near_repeats(X)
    axes: list[str] = []
    if group:
        groups = _groups(rows[dearest] if levels else rows, group, near, notes)
        first = left_out(", ".join(group) + " groups")
    else:
        first, groups = RANDOM, near
        axes = list(folds.grid_axes({k: columns[k] for k in inputs}))
        axes = sorted(axes, key=lambda each: len(set(columns[each])))[: folds.MAX_AXES]
        if not axes and (clusters := spacing.clusters(X, space, near)).uneven:
            first, groups = OVER_THE_BOX, clusters.groups
        notes += _advice(first, groups, near, axes)
        notes += [_levels_tested(each, columns[each]) for each in axes]
    keys, decisive = [], [*columns.values(), groups]
    if levels:
        X = space.features(space.encode(levels.columns))
        keys = [spacing.near_repeats(X)]
        if group:
            keys.append(folds.groups_of([labels(rows[each]) for each in group]))
        elif first == OVER_THE_BOX:
            keys.append(spacing.clusters(X, space, keys[0]).groups)
        decisive += [*levels.columns.values(), levels.ranks, *keys]
        notes.append(
            f"Only the rows at {level} = {names[-1]} are scored and predicted. The "
            f"{np.sum(~dearest):,} cheaper ones serve co-kriging; one that repeats a held-out row, "
            "or is of its group, is held out with it."
        )
    return Problem(
        name,
        records.variables,
        (*map(Output, outputs), *(Output(k, shape=v.shape[1:]) for k, v in arrays.items())),
        identity=digest([array_digest(each) for each in decisive]),
        notes=tuple(notes),
        splits=partial(table_splits, columns, first, groups, axes, levels, keys),
    )


def _roles(
    frame: pd.DataFrame,
    inputs: Sequence[str],
    outputs: Sequence[str],
    group: Sequence[str],
    choices: Sequence[str],
    level: str | None,
) -> list[Sequence[str]]:
    """The same names, as the table spells them."""

    def found(names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(column_named(frame, each) for each in names))

    outputs, group, choices = map(found, (outputs, group, choices))
    rest = list(inputs) == ["rest"]
    taken = [*outputs, *group, *filter(None, [level])]
    inputs = other_columns(frame, taken, outputs) if rest else found(inputs)
    if level in (*inputs, *outputs, *group):
        raise InputError(f"column {level!r} is the fidelity, so it can have no other role")
    if both := [each for each in inputs if each in outputs]:
        raise InputError(f"column {both[0]!r} cannot be both an input and an output")
    if stray := [each for each in choices if each not in inputs]:
        raise InputError(f"column {stray[0]!r} is listed under 'choices', but is not an input")
    return [inputs, outputs, group, choices]


def _groups(frame: pd.DataFrame, names: Sequence[str], repeats: Array, notes: list[str]) -> Array:
    for name in names:
        if (empty := frame[name].isna()).any():
            raise InputError(f"row {empty.idxmax()}, column {name!r}: give every row its group")
    groups = folds.groups_of([labels(frame[name]) for name in names])
    if (count := groups.max() + 1) < 2:
        raise InputError(f"all rows have the same {listed(names)}, so no group can be held out")
    notes.append(f"The {count:,} groups of {listed(names)} are each held out whole.")
    if (joined := folds.joined(groups, repeats)).max() + 1 >= min(count, 5):
        return joined
    notes.append("The groups share inputs, so the errors are those of a new group at known inputs.")
    return groups


def _levels_tested(axis: str, values: Array) -> str:
    tested = values[np.concatenate([test for _, test in folds.level_folds(values)])]
    levels = listed([f"{each:g}" for each in np.unique(tested)], 8)
    return (
        f"'{left_out(axis)}' scores only the {len(tested):,} rows at {axis} = {levels}; the report "
        "compares it with random folds on those."
    )


def _advice(first: str, groups: Array, near: Array, axes: list[str]) -> list[str]:
    notes = []
    if repeated := len(near) - near.max() - 1:
        notes.append(
            f"{repeated:,} rows repeat another's inputs, or nearly; such rows stay in one fold."
        )
    if first == OVER_THE_BOX:
        crowded = (
            "The rows crowd in a few places, as an optimiser's do. So that the errors are those "
            f"over the box, each cluster is held out whole and counts once: {groups.max() + 1:,} "
            f"of {len(groups):,} rows are scored."
        )
        return [*notes, crowded]
    if axes:
        notes.append(
            "The table is a grid, where random folds flatter: a held-out row has neighbours on "
            f"its own level. So whole levels of {listed(axes)} are also left out."
        )
    notes.append(
        "Random folds give the error among these rows. If rows come in families, such as one "
        "specimen at many speeds, the error on a new family is larger: name its columns in --group."
    )
    return notes
