"""A stand-in for a simulator, fitted to a table of its past runs, to rehearse strategies on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import LEFT_OUT, listed, read_records

MAX_POINTS = 2000  # for a surrogate that states a limit
MOST_FAR = 0.1  # share of a question's designs that may lie far from the rows
POOR = 0.9  # an R² below this is told as a warning


@dataclass(frozen=True, eq=False)
class Emulator:
    """A problem's function. Each output's model comes with its held-out errors."""

    space: Space
    models: dict[str, Validated]

    def __call__(self, designs: Columns) -> Columns:
        X = self.space.features(self.space.encode(designs))
        return {name: np.ravel(each.model.predict(X)) for name, each in self.models.items()}

    def margin(self, designs: Columns, output: str) -> Array:
        """Half the 95 % interval of each answer; infinite far from the table's rows."""
        return self.models[output].margin(self.space.features(self.space.encode(designs)))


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
    emulator = Emulator(Space(tuple(each for each in whole if each.levels > 1)), {})
    X = emulator.space.features(emulator.space.encode(data))
    for each in outputs:
        known = np.isfinite(data[each.name])
        try:
            with threadpool_limits(1):  # every worker must fit the very same function
                fitted, note = _fit(model, X[known], data[each.name][known], emulator.space)
        except Unsuitable as error:
            raise InputError(f"{path}: the emulator of {each.name} {error}") from None
        emulator.models[each.name] = fitted
        notes.append(f"The emulator of {each.name} {note}")
    kind = spec.get("name") if isinstance(spec, Mapping) else spec
    warning = (
        f"The simulator here is an emulator: {kind}, fitted to {path.name}. It favours surrogates "
        "of its own kind, and it never fails. Check a design on the real simulator before use."
    )
    return Problem(
        name,
        tuple(whole),
        tuple(outputs),
        emulator,
        cheap=True,
        failed_values=tuple(failed_values),
        identity=digest({k: v.tolist() for k, v in data.items()}, object_digest(model)),
        notes=(warning, *notes, *_gaps(emulator.space, data)),
    )


def _read(
    table: pd.DataFrame,
    variables: Sequence[Variable | Mapping[str, Any]],
    outputs: Sequence[Output],
    failed_values: Sequence[float],
) -> tuple[list[Variable], dict[str, Array], list[str]]:
    """(the whole variables, their values and the outputs', what was left out or assumed)."""
    stated = [each for each in variables if isinstance(each, Variable)]
    notes: list[str] = []
    if stated:
        table, notes = legal_rows(Definition("", tuple(stated), tuple(outputs)), table)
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
    return whole, data, notes + [note for note in records.notes if note.startswith(LEFT_OUT)]


def _fit(model: Any, X: Array, y: Array, space: Space) -> tuple[Validated, str]:
    """The fitted model, and the end of a sentence that says how good it is."""
    rows = len(y)
    if limit := capabilities(model).max_points:
        X, y = subsample(X, y, min(limit, MAX_POINTS))
    if (distinct := folds.repeats(X).max(initial=-1) + 1) < 5:
        raise Unsuitable(f"needs at least 5 different designs, not {distinct}")
    validated = validate(model, X, y, space)
    if not validated.trials:
        return validated, "has too few rows to hold any out, so its error is unknown."
    trial = validated.trials[0]
    used = f"{len(y):,} rows" if len(y) == rows else f"a random {len(y):,} of {rows:,} rows"
    far = validated.support.is_far(box_points(space)).mean()
    where = "over the box" if far <= MOST_FAR else "near the rows"
    note = f"has RMSE {trial.rmse:.3g} and R² {validated.r2:.4f} {where}, by {trial.how} on {used}."
    if far > MOST_FAR:
        note += f" About {far:.0%} of the box is far from them, and its error there is unknown."
    return validated, note + (
        " That is too poor to rank strategies by." if validated.r2 < POOR else ""
    )


def _gaps(space: Space, data: Columns) -> list[str]:
    """The variables whose bounds reach well past the table."""
    beyond = []
    for each in space.variables:
        u = each.encode(data[each.name])
        if len(set(u)) < each.levels if each.choices else u.min() > 0.25 or u.max() < 0.75:
            beyond.append(each.name)
    note = f"The emulator is less accurate than that beyond the table's values of {listed(beyond)}."
    return [note] if beyond else []
