"""The variables, outputs and known values that a problem file's keys declare."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.errors import InputError, unknown
from surrobench.core.layout import Layout
from surrobench.core.match import Match
from surrobench.core.options import validate
from surrobench.core.rules.parse import FUNCTIONS
from surrobench.core.space import Variable
from surrobench.simulators.schema import (
    WORDS,
    ConstraintKeys,
    FileKeys,
    ObjectiveKeys,
    OutputKeys,
    QuantityKeys,
    TargetKeys,
    VariableKeys,
)


def _section(model: type[Any], entries: Mapping[str, Any], kind: str, short: str) -> dict[str, Any]:
    """Each entry of a section. One that is not a table is short for the key `short`."""
    return {
        name: validate(model, each if isinstance(each, dict) else {short: each}, f"{kind} {name!r}")
        for name, each in entries.items()
    }


def variables_of(keys: FileKeys) -> list[Any]:
    """Each a `Variable`; or, where a table is to supply the bounds, its keyword arguments."""
    variables: list[Any] = []
    for name, entry in keys.variables.items():
        if isinstance(entry, list):
            raise InputError(
                f"variable {name!r}: write {{ low = …, high = … }} or {{ choices = […] }}"
            )
        entry = entry if isinstance(entry, dict) else {"choices": [entry]}
        given = validate(VariableKeys, entry, f"variable {name!r}").model_dump(exclude_unset=True)
        if "fidelity" in given:
            if keys.table:
                raise InputError(
                    f"variable {name!r}: a 'table' cannot stand in for fidelity levels; leave the "
                    "variable out, and keep only the rows of the dearest level"
                )
            given["fidelity"] = _numbered(given["fidelity"])
            variables.append(Variable(name, **given))
        elif "choices" in given or {"low", "high"} <= given.keys():
            variables.append(Variable(name, **given))
        elif keys.table:
            variables.append({"name": name, **given})
        else:
            raise InputError(f"variable {name!r} needs 'low' and 'high', or 'choices'")
    return variables


def _numbered(costs: dict[str, float]) -> dict[Any, float]:
    """TOML's keys are text. Levels such as 20 and 80 are to reach the solver as numbers."""
    if all(re.fullmatch(r"(0|[1-9]\d*)(\.\d*[1-9])?", level) for level in costs):
        return {(float(k) if "." in k else int(k)): cost for k, cost in costs.items()}
    return costs


def _match(targets: Mapping[str, TargetKeys]) -> Match:
    weights = {k: each.sigma**-2 if each.sigma else each.weight for k, each in targets.items()}
    given = {name: weight for name, weight in weights.items() if weight is not None}
    return Match({name: each.target for name, each in targets.items()}, given)


def outputs_of(keys: FileKeys) -> tuple[list[Output], dict[str, Match], dict[str, OutputKeys]]:
    """Every output, objectives first; those that are matches; and the section `outputs`."""
    found: dict[str, dict[str, Any]] = {}
    matches = {}

    def declare(name: str, words: QuantityKeys | None = None, **fields: Any) -> None:
        fields |= words.model_dump(include=WORDS) if words else {}
        found.setdefault(name, {}).update({k: v for k, v in fields.items() if v not in ("", ())})

    for name, goal in _section(ObjectiveKeys, keys.objectives, "objective", "goal").items():
        declare(name, goal, goal=goal.goal or "min", worst=goal.worst)
        if goal.match:
            matches[name] = _match(_section(TargetKeys, goal.match, "target", "target"))
    for name, entry in keys.constraints.items():
        limit = validate(
            ConstraintKeys, entry if isinstance(entry, dict) else {}, f"constraint {name!r}"
        )
        low, high = limit.min, limit.max
        if limit.equal is not None and limit.tolerance:
            low, high = limit.equal - limit.tolerance, limit.equal + limit.tolerance
        _refuse_rule(name, low, high, keys)
        declare(name, limit, low=low, high=high)
    listed = _section(OutputKeys, keys.outputs, "output", "pattern")
    for name, each in listed.items():
        declare(name, each, shape=tuple(each.shape))
        if each.history:
            declare(name, layout=Layout(instants=np.arange(1, each.shape[0] + 1) / each.shape[0]))
    for match in matches.values():
        for name, target in match.targets.items():
            if name in matches:
                raise InputError(f"target {name!r} is itself a match; give the match another name")
            if found.get(name, {}).get("shape", np.shape(target)) != np.shape(target):
                raise InputError(f"target {name!r} does not have the shape of its output")
            declare(name, shape=np.shape(target))
    for name, fields in found.items():
        if "shape" in fields and fields.keys() & {"goal", "low", "high"}:
            raise InputError(f"{name!r} is an array, so it cannot be an objective or a constraint")
    return [Output(name, **fields) for name, fields in found.items()], matches, listed


def _refuse_rule(name: str, low: float | None, high: float | None, keys: FileKeys) -> None:
    """A constraint such as "x + y" limits the variables, and no simulator would return it."""
    words = set(re.findall(r"(?<![\w.])[^\W\d]\w*", name)) - (
        FUNCTIONS.keys() - keys.variables.keys()
    )
    is_formula = re.search(r"[-+*/^(]", name) and words and words - {"pi"} <= keys.variables.keys()
    if is_formula and name not in keys.outputs and name not in keys.objectives:
        rule = "" if low is None else f"{low:g} <= "
        rule += name + ("" if high is None else f" <= {high:g}")
        raise InputError(
            f"constraint {name!r} names only variables, but a constraint limits an output. Write "
            f'rules = ["{rule}"] above the first section; or if the simulator returns it, list it '
            "under [outputs] too"
        )


def known_values(keys: FileKeys, outputs: list[Output]) -> dict[str, Any]:
    """`optimum`, `ideal` and `nadir`, as `Problem` takes them."""
    objectives = {each.name: each for each in outputs if each.goal}
    if keys.optimum is not None and len(objectives) != 1:
        raise InputError("'optimum' is for one objective; for several, give 'ideal' and 'nadir'")
    known = keys.model_dump(include={"optimum"}, exclude_none=True)
    if keys.ideal is None and keys.nadir is None:
        return known
    points = {}
    for key, point in (("ideal", keys.ideal), ("nadir", keys.nadir)):
        if point is None or len(point) != len(objectives):
            raise InputError(f"{key!r} needs a value for each of {', '.join(objectives)}")
        if isinstance(point, dict):
            if unknown_names := sorted(point.keys() - objectives.keys()):
                raise InputError(f"{key}: {unknown('objective', unknown_names[0], objectives)}")
            point = [point[name] for name in objectives]
        points[key] = tuple(point)
    for each, best, worst in zip(objectives.values(), *points.values(), strict=True):
        if (worst - best) * (1 if each.goal == "min" else -1) <= 0:
            raise InputError(f"the ideal of {each.name!r} must be better than its nadir")
    return known | points
