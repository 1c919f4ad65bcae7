"""A results folder as a table: the calls that it paid for."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from surrobench.core.definition import RESERVED
from surrobench.core.errors import InputError, unknown
from surrobench.core.fidelity import COST
from surrobench.tabular.cells import collect, read_text, split_rows
from surrobench.tabular.numbers import typed
from surrobench.tabular.values import label_key, listed

EVALUATIONS = "evaluations.csv"
VARIABLES = "variables"  # the key in a frame's `attrs` of the names of the problem's variables

FIDELITY = "fidelity"  # and of its fidelity's levels, cheapest first, by the variable's name


def read_evaluations(folder: Path, problem: str | None, shared_calls_once: bool) -> pd.DataFrame:
    """One problem's rows of the folder's evaluations.csv."""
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
    variables, outputs, fidelity = _declared(folder, label)
    columns = dict(zip(names, zip(*(row.cells for row in rows), strict=True), strict=True))
    columns = {k: v for k, v in columns.items() if any(v) or k in ("failure", *outputs)}
    if fidelity:
        columns.pop(COST, None)  # the level says as much, and it would pass for an input
    frame = typed(list(columns), list(columns.values()), [row.line for row in rows])
    if shared_calls_once:  # the repeats of a noisy simulator differ in their outputs, and stay
        frame = frame.drop_duplicates([name for name in variables + outputs if name in frame])
    frame.attrs |= {VARIABLES: variables, FIDELITY: fidelity}
    return frame


def _declared(folder: Path, label: str) -> tuple[list[str], list[str], dict[str, list[Any]]]:
    """The names of a problem's variables and outputs, and the levels of any fidelity."""
    try:
        facts = json.loads(read_text(folder / "manifest.json"))["problems"][label]
        facts = facts.get("definition", facts)  # format 1 has no such level
        variables, outputs = ([each["name"] for each in facts[k]] for k in (VARIABLES, "outputs"))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"its manifest.json does not describe {label!r}; name its {EVALUATIONS} instead"
        ) from None
    fidelity = {v["name"]: v["choices"] for v in facts[VARIABLES] if v.get("fidelity")}
    return variables, outputs, fidelity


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
