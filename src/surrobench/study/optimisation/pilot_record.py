"""What a rehearsal records, so that its verdict can say how to go on with the true simulator."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from surrobench.core.columns import row_count
from surrobench.study.case import Case
from surrobench.study.entry import Entry, is_problem_file
from surrobench.study.spec import Study


def recorded_pilot(
    study: Study, case: Case, methods: Mapping[str, tuple[Entry, Entry | None]]
) -> dict[str, Any] | None:
    """The pilot's size, and the arguments of `optimise` for the problem and for each method.

    `methods` gives each label its strategy and surrogate. Arguments are None where the command line
    cannot say what the study does, as for an object of Python. `kept` is false where the folder's
    log lacks some of the calls, so that they must be given as a table.
    """
    if not (case.pilot and case.true):
        return None
    problem = _name(case.entry)
    settings = [_setting(key, value) for key, value in case.entry.options.items()]
    sayable = problem and all(settings)
    return {
        "calls": row_count(case.pilot),
        "table": pilot_file(case.label),
        "kept": bool(case.true.kept and not study.start_from),
        "problem": [problem, *(w for each in settings for w in ("--set", each))]
        if sayable
        else None,
        "methods": {label: _method(*entries) for label, entries in methods.items()},
    }


def pilot_file(label: str) -> str:
    """The table of a problem's true calls, in the results folder."""
    from surrobench.tabular.export import file_name  # only a pilot needs pandas to plan

    return f"pilot-{file_name(label)}.csv"


def _name(entry: Entry) -> str:
    """As it is typed in the working directory; "" for an object."""
    if not entry.is_named:
        return ""
    if is_problem_file(entry.source) or ".py:" in entry.source:
        path = entry.base / entry.source
        return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)
    return str(entry.source)


def _setting(key: str, value: Any) -> str:
    """OPTION=VALUE, for the values that JSON and TOML write alike."""
    items = value if isinstance(value, list) else [value]
    plain = all(isinstance(each, str | int | float) for each in items)
    return f"{key}={json.dumps(value, ensure_ascii=False)}" if plain else ""


def _method(strategy: Entry, surrogate: Entry | None) -> list[str] | None:
    if set(strategy.options) - {"surrogate"} or (surrogate and surrogate.options):
        return None
    words = [
        "--strategy",
        _name(strategy),
        *(("--surrogate", _name(surrogate)) if surrogate else ()),
    ]
    return words if all(words) else None
