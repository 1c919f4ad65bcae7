"""A stand-in for a simulator, fitted to a table of its past runs or to a pilot's calls."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from surrobench.core.definition import Definition, Output
from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.hashing import digest, object_digest
from surrobench.core.problem import Problem
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Columns
from surrobench.surrogates import folds
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.spacing import box_points
from surrobench.surrogates.tuning import subsample
from surrobench.surrogates.validation import Validated, validate
from surrobench.tabular.columns import find_column, legal_rows, read_designs
from surrobench.tabular.evaluations import without_cheaper_levels
from surrobench.tabular.failures import penalty_rows
from surrobench.tabular.flags import run_states
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import read_records
from surrobench.tabular.values import LEFT_OUT, listed, need_column

MAX_POINTS = 2000  # for a surrogate that states a limit
MOST_FAR = 0.1  # share of the designs asked about that may lie far from the rows
POOR = 0.9  # an R² below this is told as a warning
ROUND_OFF = 1e-4  # of an output's range: repeats that differ by less show no noise
WARNING = (
    "The simulator here is an emulator: {}, fitted to {}. It favours surrogates of its own kind. "
    "Check a design on the real simulator before use."
)


@dataclass(frozen=True, eq=False)
class Emulator:
    """A problem's function: the best estimate. Studies run on draws about it (see `draw`)."""

    space: Space
    models: dict[str, Validated]  # each with its held-out errors
    answers: dict[str, Array]  # that each model was fitted to
    noisy: set[str]  # the outputs that differ between repeats of a design
    answered: Array  # features of the rows that have a result
    failed: Array  # and of those that failed

    def __call__(self, designs: Columns) -> Columns:
        X = self.features(designs)
        return {name: np.ravel(each.model.predict(X)) for name, each in self.models.items()}

    def features(self, designs: Columns) -> Array:
        return self.space.features(self.space.encode(designs))

    def margin(self, designs: Columns, output: str) -> Array:
        """Half the 95 % interval of each answer; infinite far from the table's rows."""
        return self.models[output].margin(self.features(designs))


def emulate(
    name: str,
    variables: Sequence[Variable | Mapping[str, Any]],
    outputs: Sequence[Output],
    path: Path,
    surrogate: Any = None,
    failed_values: Sequence[float] = (),
) -> Problem:
    """The emulated problem. A variable given as keywords takes what they lack from the table."""
    table, spec = read_table(path), surrogate or "gp"
    model = make_surrogate(spec)
    try:
        whole, data, notes = _read(table, variables, outputs, failed_values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    space = Space(tuple(each for each in whole if each.levels > 1))
    try:
        emulator, fits = _emulator(space, data, outputs, model)
    except Unsuitable as error:
        raise InputError(f"{path}: {error}") from None
    kind = spec.get("name") if isinstance(spec, Mapping) else spec
    return Problem(
        name,
        tuple(whole),
        tuple(outputs),
        emulator,
        cheap=True,
        failed_values=tuple(failed_values),
        identity=digest({k: v.tolist() for k, v in data.items()}, object_digest(model)),
        notes=(WARNING.format(kind, path.name), *notes, *fits),
    )


def emulate_pilot(problem: Problem, calls: Columns) -> Problem:
    """`problem` with an emulator of its objectives and constraints. Failed calls have NaN."""
    limited = {name for name, _, _ in problem.limits}
    outputs = tuple(each for each in problem.outputs if each.goal or each.name in limited)
    varied = [each for each in problem.conditions.variables if np.ptp(calls[each.name])]
    space = Space((*problem.space.variables, *varied)) if varied else problem.space
    emulator, fits = _emulator(space, calls, outputs, make_surrogate("gp"))
    return replace(
        problem, outputs=outputs, function=emulator, derived={}, cheap=True,
        notes=(WARNING.format("gp", "the pilot"), *fits, *problem.notes),
    )  # fmt: skip


def _emulator(
    space: Space, data: Columns, outputs: Sequence[Output], model: Any
) -> tuple[Emulator, list[str]]:
    """With the sentences that say how good it is. A row with NaN in every output failed."""
    X = space.features(space.encode(data))
    known = {each.name: np.isfinite(data[each.name]) for each in outputs}
    answered = np.any(list(known.values()), axis=0)
    emulator, notes = Emulator(space, {}, {}, set(), X[answered], X[~answered]), []
    for name, rows in known.items():
        try:
            with threadpool_limits(1):  # every worker must fit the very same function
                fitted, y, note = _fit(model, X[rows], data[name][rows], space)
        except Unsuitable as error:
            raise Unsuitable(f"the emulator of {name} {error}") from None
        emulator.models[name], emulator.answers[name] = fitted, y
        if _repeats_differ(X[rows], data[name][rows]):
            emulator.noisy.add(name)
        notes.append(f"The emulator of {name} {note}")
    return emulator, notes + _gaps(space, {k: v[answered] for k, v in data.items()})


def _repeats_differ(X: Array, y: Array) -> bool:
    groups = folds.repeats(X)
    means = np.bincount(groups, y) / np.bincount(groups)
    return bool(np.ptp(y) and np.abs(y - means[groups]).max() > ROUND_OFF * np.ptp(y))


def _read(
    table: pd.DataFrame,
    variables: Sequence[Variable | Mapping[str, Any]],
    outputs: Sequence[Output],
    failed_values: Sequence[float],
) -> tuple[list[Variable], dict[str, Array], list[str]]:
    """(the whole variables, their values and the outputs', what was left out or assumed).

    The failed runs come last, with NaN in every output.
    """
    stated = [each for each in variables if isinstance(each, Variable)]
    names = [each.name if isinstance(each, Variable) else each["name"] for each in variables]
    table, notes = without_cheaper_levels(table, names)
    if stated:
        table, changes = legal_rows(Definition("", tuple(stated), tuple(outputs)), table)
        notes += changes
    inputs, choices = {}, []
    for each in variables:
        if isinstance(each, Mapping):
            inputs[each["name"]] = {"scale": "linear", **each}
        elif each.levels > 1 or find_column(table, each.name) is not None:
            inputs[each.name] = {"scale": "linear"}
            choices += [each.name] * each.unordered
    records = read_records(table, inputs, [each.name for each in outputs], choices, failed_values)
    found = {each.name: each for each in records.variables}
    whole = [each if isinstance(each, Variable) else found[each["name"]] for each in variables]
    outline = Definition("", tuple(whole), tuple(outputs))
    if not outline.space.dimension:
        raise InputError("every variable is fixed, so there is nothing to emulate")
    rows = table[records.kept].assign(
        **{k: records.columns[k] for k in found if k not in [each.name for each in stated]}
    )
    data = read_designs(outline, rows, bounded=False)
    data |= {each.name: records.columns[each.name] for each in outputs}
    failed = _failed_designs(outline, table, failed_values)
    lacking = np.full(len(failed[whole[0].name]), math.nan)
    data = {name: np.r_[values, failed.get(name, lacking)] for name, values in data.items()}
    return whole, data, notes + [note for note in records.notes if note.startswith(LEFT_OUT)]


def _failed_designs(
    outline: Definition, table: pd.DataFrame, failed_values: Sequence[float]
) -> Columns:
    """Of the rows that a flag or a penalty value marks as failed, those that are whole designs."""
    names = [each.name for each in outline.variables] + [each.name for each in outline.outputs]
    cells = [table[need_column(table, each.name, names)] for each in outline.outputs]
    flagged, running = run_states(table, cells, names)
    penalised = penalty_rows([c.mask(flagged | running) for c in cells], failed_values, len(table))
    rows = table[flagged | penalised].copy()
    for each in outline.variables:  # a failed run may have left anything in its row
        if not each.unordered and (column := find_column(rows, each.name, names)) is not None:
            values = pd.to_numeric(rows[column], errors="coerce")
            rows[column] = values.mask(np.isinf(values) | (values <= 0) & (each.scale == "log"))
    designs = read_designs(outline, rows, gaps=True)
    whole = np.all([pd.notna(values) for values in designs.values()], axis=0)
    return {name: values[whole] for name, values in designs.items()}


def _fit(model: Any, X: Array, y: Array, space: Space) -> tuple[Validated, Array, str]:
    """The fitted model, the y that it used, and the end of a sentence that says how good it is."""
    rows = len(y)
    if limit := capabilities(model).max_points:
        X, y = subsample(X, y, min(limit, MAX_POINTS))
    if (distinct := folds.repeats(X).max(initial=-1) + 1) < 5:
        raise Unsuitable(f"needs at least 5 different designs, not {distinct}")
    validated = validate(model, X, y, space)
    if not validated.trials:
        return validated, y, "has too few rows to hold any out, so its error is unknown."
    trial = validated.trials[0]
    used = f"{len(y):,} rows" if len(y) == rows else f"a random {len(y):,} of {rows:,} rows"
    far = validated.support.is_far(box_points(space)).mean()
    where = "over the box" if far <= MOST_FAR else "near the rows"
    note = f"has RMSE {trial.rmse:.3g} and R² {validated.r2:.4f} {where}, by {trial.how} on {used}."
    if far > MOST_FAR:
        note += f" About {far:.0%} of the box is far from them, and its error there is unknown."
    return (
        validated,
        y,
        note + " That is too poor to choose a design by." * bool(validated.r2 < POOR),
    )


def _gaps(space: Space, data: Columns) -> list[str]:
    """The variables whose bounds reach well past the table."""
    beyond = []
    for each in () if space.region else space.variables:  # rules may cut a bound off
        u = each.encode(data[each.name])
        if len(set(u)) < each.levels if each.choices else u.min() > 0.25 or u.max() < 0.75:
            beyond.append(each.name)
    note = f"The emulator is less accurate than that beyond the table's values of {listed(beyond)}."
    return [note] if beyond else []
