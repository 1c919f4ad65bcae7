"""A results folder as a table: the calls that it paid for."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from surrobench.core.definition import RESERVED
from surrobench.core.errors import InputError, unknown
from surrobench.core.fidelity import COST
from surrobench.tabular.cells import collect, read_text, split_rows
from surrobench.tabular.location import EVALUATIONS
from surrobench.tabular.numbers import typed
from surrobench.tabular.values import label_key, left_out_note, listed, match_choices

VARIABLES = "variables"  # the key in a frame's `attrs` of the names of the problem's variables
FIDELITY = "fidelity"  # and of its fidelity's levels, cheapest first, by the variable's name


def read_evaluations(folder: Path, problem: str | None, shared_calls_once: bool) -> pd.DataFrame:
    """One problem's rows of the folder's evaluations.csv.

    With `shared_calls_once` they are to be the simulator's answers, so emulated ones are refused.
    """
    rows = collect(split_rows(read_text(folder / EVALUATIONS), ","))
    if len(rows) < 2 or "problem" not in rows[0].cells:
        raise InputError(f"its {EVALUATIONS} lists no calls of a simulator")
    names, rows = rows[0].cells, rows[1:]
    if cut := [row.line for row in rows if len(row.cells) != len(names)]:
        raise InputError(f"row {cut[0]} of {EVALUATIONS} is damaged; `surrobench report` renews it")
    labels = list(dict.fromkeys(row.cells[names.index("problem")] for row in rows))
    if problem is None and len(labels) > 1:
        example = f"{folder}#{labels[0]}"
        raise InputError(f"it holds the problems {listed(labels, 12)}; name one, as in {example!r}")
    if problem is not None and problem not in labels:
        raise unknown("problem", problem, labels)
    label = problem or labels[0]
    rows = [row for row in rows if row.cells[names.index("problem")] == label]
    recorded, variables, outputs, fidelity = _declared(folder, label)
    if shared_calls_once and recorded.get("drawn"):
        pilot = recorded.get("pilot")
        true = f"its true calls, {folder / pilot['table']}" if pilot else "the table itself"
        raise InputError(f"its answers for {label!r} are emulated, and no results; name {true}")
    columns = dict(zip(names, zip(*(row.cells for row in rows), strict=True), strict=True))
    columns = {k: v for k, v in columns.items() if any(v) or k in ("failure", *outputs)}
    if fidelity:
        columns.pop(COST, None)  # the level says as much, and it would pass for an input
    frame = typed(list(columns), list(columns.values()), [row.line for row in rows])
    if shared_calls_once:  # the repeats of a noisy simulator differ in their outputs, and stay
        frame = frame.drop_duplicates([name for name in variables + outputs if name in frame])
    frame.attrs |= {VARIABLES: variables, FIDELITY: fidelity}
    return frame


def _declared(
    folder: Path, label: str
) -> tuple[dict[str, Any], list[str], list[str], dict[str, list[Any]]]:
    """A problem's record, the names of its variables and outputs, and any fidelity's levels."""
    try:
        recorded = json.loads(read_text(folder / "manifest.json"))["problems"][label]
        facts = recorded.get("definition", recorded)  # format 1 has no such level
        variables, outputs = ([each["name"] for each in facts[k]] for k in (VARIABLES, "outputs"))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"its manifest.json does not describe {label!r}; name its {EVALUATIONS} instead"
        ) from None
    fidelity = {v["name"]: v["choices"] for v in facts[VARIABLES] if v.get("fidelity")}
    return recorded, variables, outputs, fidelity


def without_cheaper_levels(
    table: pd.DataFrame, variables: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """A folder's rows at the dearest level and a note, unless its fidelity is in `variables`."""
    for name, levels in table.attrs.get(FIDELITY, {}).items():
        if name in variables or name not in table:
            continue
        if (cheaper := match_choices(table[name], levels) != levels[-1]).any():
            return table[~cheaper], [left_out_note(table, cheaper, f"at a cheaper level of {name}")]
    return table, []


def bookkeeping_columns(table: pd.DataFrame) -> list[Any]:
    """The columns that are no variable or output, if the table is an evaluations.csv."""
    names = {name: label_key(name) for name in table.columns}
    if not {"problem", "method", "evaluation", "failure"} <= set(names.values()):
        return []
    labels = ("design", "size", "role") if "role" in names.values() else ()
    own = {*RESERVED, *(each for each in labels if f"{each} (study)" not in names.values())}
    return [
        k for k, name in names.items() if name in own or name.endswith(("_noise_free", " (study)"))
    ]
