"""The manifest of a results folder: its study, its problems and the runs that count."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import PurePath
from typing import Any, Literal

import numpy as np

from surrobench.core.definition import Definition, Output
from surrobench.core.space import Variable

FORMAT = 2
Kind = Literal["optimisation", "accuracy", "design"]  # the last is one run of `optimise`
_CODE = ("derived", "outline", "draw", "draw_fit", "layout")  # a folder holds no code


@dataclass(frozen=True, eq=False)
class RecordedProblem:
    """A problem as a study saw it."""

    definition: Definition
    fingerprint: str  # of its definition, options and user's code: equal where runs are comparable
    options: dict[str, Any]
    budget: int | None = None
    past: dict[str, list[Any]] | None = None  # the results that every run started from
    test_size: int | None = None
    own_splits: bool = False
    checks: int = 0  # solver calls spent on checks, which no run is charged for
    drawn: bool = False  # each seed ran on its own draw of an emulator
    raced: bool = False  # methods got seeds only until they were beaten
    pilot: dict[str, Any] | None = None  # of a rehearsal: see study/optimisation/pilot_record.py


@dataclass(frozen=True)
class RecordedRun:
    key: str  # names its journal
    recipe: str  # a hash of its method and effort, the same for every seed
    labels: dict[str, Any]
    skip: str  # why it cannot be run, or ""


@dataclass(frozen=True, eq=False)
class Manifest:
    kind: Kind
    study: dict[
        str, Any
    ]  # as written, with `base` relative to the folder; merged, name and methods
    command: str
    versions: dict[str, str]  # of Python and the libraries; part of every run's key
    problems: dict[str, RecordedProblem]  # by label
    runs: list[RecordedRun]
    key: str = ""  # of the study; empty where no one study of this release made the folder

    def to_json(self) -> str:
        problems = {
            label: vars(each) | {"definition": definition_facts(each.definition)}
            for label, each in self.problems.items()
        }
        runs = list(map(vars, self.runs))
        return to_json({"format": FORMAT, **vars(self), "problems": problems, "runs": runs})


def manifest_from(data: dict[str, Any]) -> Manifest:
    """From the JSON of the current format."""
    problems = {
        label: RecordedProblem(**each | {"definition": _definition(each["definition"])})
        for label, each in data["problems"].items()
    }
    runs = [RecordedRun(**each) for each in data["runs"]]
    keys: dict[str, Any] = data | {"problems": problems, "runs": runs}
    return Manifest(**{key: value for key, value in keys.items() if key != "format"})


def definition_facts(definition: Definition) -> dict[str, Any]:
    """All of a definition but its code."""

    def facts(kind: Any, value: Any) -> dict[str, Any]:
        return {f.name: getattr(value, f.name) for f in fields(kind) if f.name not in _CODE}

    return facts(Definition, definition) | {
        "variables": list(map(asdict, definition.variables)),
        "outputs": [facts(Output, each) for each in definition.outputs],
    }


def _definition(facts: dict[str, Any]) -> Definition:
    typed: dict[str, Any] = {
        "variables": [Variable(**each) for each in facts["variables"]],
        "outputs": [Output(**o | {"shape": tuple(o["shape"])}) for o in facts["outputs"]],
        "front": None if facts["front"] is None else np.array(facts["front"]),
        "notes": tuple(facts["notes"]),
    }
    return Definition(**facts | typed)


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    """JSON for what is not: an object of the user's leaves only its name."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return value.as_posix()
    return {"python object": getattr(value, "__name__", type(value).__name__)}
