"""What a study asks for, from a TOML file or from Python."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    field_validator,
)

from surrobench.core.errors import InputError
from surrobench.core.options import explain, read_toml

MAX_BUDGET = 1_000_000
MAX_SEEDS = 10_000
MAX_RUNS = 100_000
MIN_PILOT, MAX_PILOT = 5, 10_000

Size = Annotated[StrictInt, Field(ge=1, le=MAX_BUDGET)]


class Study(BaseModel):
    """With `strategies` a study compares optimisation; without, the accuracy of surrogates.

    It has the keys of a study file. An entry of a list is a name, a path, an object, or a dict of
    `name`, `label` and options.

    Parameters
    ----------
    problems : The entries to run on. `{"suite": "bbob", "dimension": 5}` stands for a whole suite.
    strategies : The entries to compare.
    surrogates : Each strategy that uses a surrogate runs with each. With no strategies, these are
        what is compared.
    seeds : How often each run is repeated: a count, or a list of seeds. By default 10.
    name : Results go to results/<name>.
    base : The folder that relative paths start from.
    budget : Simulator calls a run, or so many a variable as in "20d". Needed with strategies.
    audit : Whether strategies may check predictions with uncharged calls, for the report. By
        default only on cheap problems.
    start_from : A table of past results, in place of an initial design.
    race : Whether to stop giving seeds to a method that is beaten.
    pilot : Make only this many true calls in all, and compare on emulators fitted to them.
    designs : Accuracy: how training points are placed; by default `lhs`.
    sizes : Accuracy: the numbers of training points.
    test_size : Accuracy: the number of unseen points that measure the error.
    outputs : Accuracy: those to predict; by default the arrays if there are any, else all.
    press : Accuracy: refit once a point, where the leave-one-out error has no closed form.
    max_points : Accuracy: fit a surrogate that states a limit to a random sample this large.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    problems: list[Any] = Field(min_length=1)
    strategies: list[Any] = []
    surrogates: list[Any] = []
    seeds: list[int] = Field(default=list(range(10)))
    name: str = "study"
    base: Path = Path()
    _file: Path | None = None

    budget: Size | str | None = None
    audit: bool | None = None
    start_from: Path | None = None
    race: StrictBool | None = None
    pilot: Size | str | None = None

    designs: list[Any] = []
    sizes: list[Size] = []
    test_size: Size | None = None
    outputs: list[str] = []
    press: bool | None = None
    max_points: Size | None = None

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise explain(error, Study) from None

    @field_validator(
        "problems", "strategies", "surrogates", "designs", "sizes", "outputs", mode="before"
    )
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple | range) else [value]

    @field_validator("seeds", mode="before")
    @classmethod
    def _list_seeds(cls, value: Any) -> list[int]:
        seeds = range(max(value, 0)) if type(value) is int else value
        if isinstance(seeds, str) or not hasattr(seeds, "__len__"):
            raise ValueError("write a count, or a list of whole numbers")
        if not 1 <= len(seeds[: MAX_SEEDS + 1]) <= MAX_SEEDS:
            raise ValueError(f"a study takes from 1 to {MAX_SEEDS:,} seeds")
        if any(isinstance(s, str | bool) or not hasattr(s, "__index__") or s < 0 for s in seeds):
            raise ValueError("each seed is a whole number, 0 or more")
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice")
        return [int(seed) for seed in seeds]

    @field_validator("budget", "pilot")
    @classmethod
    def _per_variable(cls, value: Any) -> Any:
        if isinstance(value, str) and not re.fullmatch(r"[1-9]\d{0,5}d", value):
            raise ValueError('write a whole number, or so many a variable, as in "20d"')
        return value

    def budget_for(self, dimension: int) -> int:
        if (budget := _calls(self.budget, dimension)) > MAX_BUDGET:
            raise InputError(f"budget = {self.budget!r} is {budget:,}; the limit is {MAX_BUDGET:,}")
        return budget

    def pilot_for(self, dimension: int) -> int:
        if not MIN_PILOT <= (calls := _calls(self.pilot, dimension)) <= MAX_PILOT:
            raise InputError(
                f"pilot = {self.pilot!r}: give from {MIN_PILOT} to {MAX_PILOT:,} calls; "
                '"10d", ten a variable, is usual'
            )
        return calls

    def changed(self, **keys: Any) -> Self:
        study = type(self)(**(dict(self) | keys))
        study._file = self._file
        return study

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Name the study's file, if it has one, in any error of checking it."""
        try:
            yield
        except InputError as error:
            if self._file is None:
                raise
            raise InputError(f"{self._file}: {error}") from None

    def refuse_keys(self, *keys: str, because: str) -> None:
        """Refuse keys that this kind of study would otherwise ignore."""
        for key in keys:
            if getattr(self, key) not in (None, []):
                raise InputError(f"key {key!r} has no use in a study {because}")


def _calls(written: int | str | None, dimension: int) -> int:
    return int(written[:-1]) * max(dimension, 1) if isinstance(written, str) else written or 0


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"this study has {runs:,} runs; the limit is {MAX_RUNS:,}")


def read_study(path: Path) -> Study:
    keys = {"name": path.stem, **read_toml(path)}
    if "variables" in keys and "problems" not in keys:
        raise InputError(
            f'{path} is a problem file; name it in a study: problems = ["{path.name}"]'
        )
    try:
        study = Study(**(keys | {"base": path.parent / str(keys.get("base", ""))}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    study._file = path
    return study
