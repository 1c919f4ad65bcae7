"""The keys of a problem file, and which of them go together."""

import math
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from surrobench.core.errors import unknown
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


WORDS = {"unit", "description"}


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
        if self.fidelity and (others := sorted(self.model_fields_set - {"fidelity", *WORDS})):
            raise ValueError(f"give 'fidelity' or {others[0]!r}, not both")
        if self.choices and (others := sorted(self.model_fields_set - {"choices", *WORDS})):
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
        given = self.model_fields_set - WORDS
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
