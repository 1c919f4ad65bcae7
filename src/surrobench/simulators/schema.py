"""The keys of a problem file, and the variables and outputs that they declare."""

import math
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from surrobench.core.definition import Output
from surrobench.core.errors import InputError, unknown
from surrobench.core.layout import Layout
from surrobench.core.match import Match
from surrobench.core.options import validate
from surrobench.core.rules.parse import FUNCTIONS
from surrobench.core.space import Variable
from surrobench.core.types import Count, NonNegative, Positive


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or "{here}" in name:
        raise ValueError("must be the name of a file within the call's own folder")
    return str(path)


Inside = Annotated[str, AfterValidator(_inside)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class FileKeys(Keys):
    name: str | None = None
    command: Annotated[list[str], Field(min_length=1)] | None = None
    function: str | None = None
    table: str | None = None
    surrogate: str | dict[str, Any] | None = None
    templates: dict[Inside, str] = {}
    stdin: Inside | None = None
    in_process: bool = False
    timeout: Positive | None = None
    retries: Annotated[int, Field(ge=0, le=100)] = 0
    keep: Literal["failed", "all", "none"] = "failed"
    noisy: bool = False
    failed_values: list[float] = []
    depends: list[str] = []
    max_parallel: Count | None = None
    give_up_after: Count = 10
    transient: str | None = None
    optimum: float | None = None
    ideal: list[float] | dict[str, float] | None = None
    nadir: list[float] | dict[str, float] | None = None
    rules: list[str] = []
    variables: dict[str, Any]
    objectives: dict[str, Any] = {}
    constraints: dict[str, Any] = {}
    outputs: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _common_slips(cls, data: dict[str, Any]) -> dict[str, Any]:
        if isinstance(data.get("command"), str):
            raise ValueError('command is a list, as there is no shell: ["solver", "{input}", ...]')
        for name in ("variables", "objectives", "constraints", "outputs"):
            if isinstance(section := data.get(name), dict) and isinstance(
                section.get("rules"), list
            ):
                raise ValueError(f"move 'rules' above the first section; it is now in [{name}]")
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kinds = [k for k in ("command", "function", "table") if getattr(self, k) is not None]
        if len(kinds) > 1:
            raise ValueError(f"give {kinds[0]!r} or {kinds[1]!r}, not both")
        needs = {"templates": "command", "stdin": "command", "in_process": "function"}
        for key, kind in (needs | {"surrogate": "table"}).items():
            if getattr(self, key) and kind not in kinds:
                raise ValueError(f"{key!r} needs {kind!r}")
        if self.transient is not None and self.transient not in self.variables:
            raise ValueError(f"transient: {unknown('variable', self.transient, self.variables)}")
        if self.in_process and (self.timeout or self.keep == "all"):
            raise ValueError("with in_process, a call has no timeout and no folder to keep")
        return self


_WORDS = {"unit", "description"}


class QuantityKeys(Keys):
    unit: str = ""
    description: str = ""


class VariableKeys(QuantityKeys):
    low: float | None = None
    high: float | None = None
    scale: Literal["linear", "log"] = "linear"
    type: Literal["real", "integer"] = "real"
    choices: Annotated[list[Any], Field(min_length=1)] | None = None
    held: float | None = None
    step: Positive | None = None
    fidelity: dict[str, float] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fidelity and (others := sorted(self.model_fields_set - {"fidelity", *_WORDS})):
            raise ValueError(f"give 'fidelity' or {others[0]!r}, not both")
        if self.choices and (others := sorted(self.model_fields_set - {"choices", *_WORDS})):
            raise ValueError(f"give 'choices' or {others[0]!r}, not both")
        for each in self.choices or ():
            if not (
                isinstance(each, str) or (isinstance(each, int | float) and math.isfinite(each))
            ):
                raise ValueError(f"{each!r} is not a number, text, true or false")
        return self


class ObjectiveKeys(QuantityKeys):
    goal: Literal["min", "max"] | None = None
    match: Annotated[dict[str, Any], Field(min_length=1)] | None = None
    worst: float | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.match is None and self.goal is None:
            raise ValueError("give a 'goal', or targets to 'match'")
        if self.match and self.goal == "max":
            raise ValueError("a match is minimised")
        return self


class TargetKeys(Keys):
    target: float | Annotated[list[float], Field(min_length=1)]
    weight: NonNegative | None = None
    sigma: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.weight is not None and self.sigma is not None:
            raise ValueError("give 'weight' or 'sigma', not both")
        return self


class ConstraintKeys(QuantityKeys):
    min: float | None = None
    max: float | None = None
    equal: float | None = None
    tolerance: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = self.model_fields_set - _WORDS
        if not given or not (given <= {"min", "max"} or given == {"equal", "tolerance"}):
            raise ValueError("give 'min', 'max' or both, or else 'equal' with a 'tolerance'")
        return self


class OutputKeys(QuantityKeys):
    pattern: str | None = None
    file: Inside | None = None
    shape: list[Count] = []
    history: bool = False
    match: Literal["first", "last"] = "last"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (needing := {"file", "match"} & self.model_fields_set) and not self.pattern:
            raise ValueError(f"{min(needing)!r} needs a 'pattern'")
        if self.history and not self.shape:
            raise ValueError("a 'history' needs a 'shape'")
        if self.pattern and self.shape:
            raise ValueError("a 'pattern' picks one number, so it has no 'shape'")
        return self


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
        fields |= words.model_dump(include=_WORDS) if words else {}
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
            if strange := sorted(point.keys() - objectives.keys()):
                raise InputError(f"{key}: {unknown('objective', strange[0], objectives)}")
            point = [point[name] for name in objectives]
        points[key] = tuple(point)
    for each, best, worst in zip(objectives.values(), *points.values(), strict=True):
        if (worst - best) * (1 if each.goal == "min" else -1) <= 0:
            raise InputError(f"the ideal of {each.name!r} must be better than its nadir")
    return known | points
