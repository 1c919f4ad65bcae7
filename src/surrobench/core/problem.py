"""What is simulated: variables, outputs and one batched function."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Columns, Design, Generator

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Columns that results put beside variables and outputs.
RESERVED = (
    "problem", "method", "seed", "evaluation", "round", "failure", "feasible",
    "call_seconds", "call_folder",
)  # fmt: skip


@dataclass(frozen=True)
class Output:
    """A number, or with `shape` an array (a history, a field).

    A number is an objective if it has a `goal`, and a constraint if it has `low` or `high`; an
    equality is a narrow band between the two. `layout` tells where and when an array's values lie.
    """

    name: str
    goal: Literal["min", "max"] | None = None
    low: float | None = None
    high: float | None = None
    unit: str = ""
    shape: tuple[int, ...] = ()
    layout: Any = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.goal not in ("min", "max", None):
            raise InputError(f"objective {self.name!r}: write 'min' or 'max', not {self.goal!r}")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"constraint {self.name!r}: its minimum is above its maximum")


@dataclass(frozen=True)
class Simulated:
    """Answers for a batch. A failed design has a reason in `failure` and NaN in every output."""

    outputs: dict[str, Array]
    failure: list[str]
    seconds: list[float]
    folder: list[str]


@dataclass(frozen=True)
class Split:
    """One way to hold data out: (training, test) pairs whose test errors are pooled.

    Each table has a column for every variable; one without the outputs is simulated.
    """

    name: str
    folds: Sequence[tuple[Columns, Columns]]


@runtime_checkable
class Solver(Protocol):
    """A problem's function that is costly enough to keep its calls and run them side by side."""

    max_parallel: int | None

    def __call__(self, designs: Columns) -> Mapping[str, Any]: ...

    def within(self, folder: Path, jobs: int) -> "Solver":
        """The same solver, keeping its calls in a results folder, at most `jobs` in flight."""

    def typical_seconds(self) -> float | None:
        """How long a kept call took; None until one has succeeded."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A simulator, and what is known about its best designs.

    `function` takes one array a variable and returns one array an output. It may add `failure`
    (a reason a design, "" for none), `call_seconds` and `call_folder`. `optimum`, `front`,
    `ideal` and `nadir` are in the user's units and signs, and only scoring reads them.
    """

    name: str
    variables: tuple[Variable, ...]
    outputs: tuple[Output, ...]
    function: Callable[[Columns], Mapping[str, Any]]
    optimum: float | None = None
    span: float | None = None  # the objective's range over the box; regret is floored by it
    front: Array | None = None  # (points, objectives)
    ideal: Sequence[float] | None = None  # by default, from `front`
    nadir: Sequence[float] | None = None
    cheap: bool = False  # a call takes milliseconds, so audits are on by default
    noisy: bool = False  # the same design gives another answer each time
    noise: float = 0.0  # standard deviation that the Oracle adds to each objective
    identity: str = ""  # a hash of any files that decide the outputs
    notes: tuple[str, ...] = ()  # sentences that a reader of the results must see
    transient: str | None = None  # a variable that only stops a transient
    splits: Callable[[Generator], Sequence[Split]] | None = None  # its own training and test sets
    outline: Callable[[Design], Array] | None = None  # a design's shape, (points, 2), Selig order
    draw: "Callable[[Figure, Design], None] | None" = None  # a picture of one design
    draw_fit: "Callable[[Figure, pd.DataFrame], None] | None" = None  # of held-out predictions

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", tuple(self.variables))
        object.__setattr__(self, "outputs", tuple(self.outputs))
        if not self.variables or not self.outputs:
            raise InputError("a problem needs at least one variable and one output")
        names = [each.name for each in self.variables] + [each.name for each in self.outputs]
        noise_free = [f"{each.name}_noise_free" for each in self.objectives if self.noise]
        for name in names:
            if name in RESERVED or name in noise_free:
                raise InputError(f"the name {name!r} is a column of the results; choose another")
            if names.count(name) > 1:
                raise InputError(f"the name {name!r} is used twice")

    @cached_property
    def space(self) -> Space:
        """The variables that a strategy chooses."""
        return Space(tuple(v for v in self.variables if v.levels > 1 and v.held is None))

    @cached_property
    def conditions(self) -> Space:
        """The operating conditions, which only an initial design may vary."""
        return Space(tuple(v for v in self.variables if v.held is not None))

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The value of each fixed variable and held condition."""
        return {
            v.name: v.decode(np.zeros(1)).tolist()[0] if v.held is None else v.held
            for v in self.variables
            if v not in self.space.variables
        }

    @cached_property
    def objectives(self) -> tuple[Output, ...]:
        return tuple(each for each in self.outputs if each.goal)

    @cached_property
    def signs(self) -> Array:
        """What turns each objective into one to minimise, and back."""
        return np.array([-1.0 if each.goal == "max" else 1.0 for each in self.objectives])

    @cached_property
    def limits(self) -> list[tuple[str, float, float]]:
        """(output, bound, factor) of each g = factor * (output - bound), which is to be <= 0."""
        return [
            (each.name, bound, sign / (max(abs(each.low or 0), abs(each.high or 0)) or 1))
            for each in self.outputs
            for bound, sign in ((each.low, -1.0), (each.high, 1.0))
            if bound is not None
        ]

    def minimised(self, outputs: Columns) -> tuple[Array, Array]:
        """Objectives F, to minimise, and constraints G <= 0, relative to their bounds."""
        rows = len(outputs[self.outputs[0].name])
        F = np.array([outputs[each.name] for each in self.objectives], dtype=float)
        G = np.array([factor * (outputs[name] - bound) for name, bound, factor in self.limits])
        return F.reshape(len(F), rows).T * self.signs, G.reshape(len(G), rows).T

    def decode(self, X: Array, conditions: Array | None = None) -> dict[str, Array]:
        """Every variable's values for points of the unit cube."""
        columns = {name: np.full(len(X), value) for name, value in self.constants.items()}
        columns |= self.space.decode(X)
        if conditions is not None:
            held = self.conditions.encode(columns)
            for j, each in enumerate(self.conditions.variables):
                at_held = np.isclose(conditions[:, j], held[:, j], rtol=0, atol=1e-12)
                columns[each.name] = np.where(
                    at_held, columns[each.name], each.decode(conditions[:, j])
                )
        return {each.name: columns[each.name] for each in self.variables}

    def within(self, folder: Path, jobs: int) -> "Problem":
        """The problem with its solver's calls, if it has one, kept in a results folder."""
        if isinstance(self.function, Solver):
            return replace(self, function=self.function.within(folder, jobs))
        return self

    def is_known_to_work(self) -> bool:
        """Whether a batch that failed throughout was only unlucky, and the simulator is sound."""
        solver = self.function
        return self.cheap or (isinstance(solver, Solver) and solver.typical_seconds() is not None)

    def simulate(self, designs: Columns) -> Simulated:
        """Call the function. Whatever goes wrong with a design becomes its `failure`."""
        rows = len(designs[self.variables[0].name])
        start = time.perf_counter()
        try:
            answer = self.function({name: values.copy() for name, values in designs.items()})
            outputs = {each.name: _numbers(answer, each, rows) for each in self.outputs}
        except InputError:
            raise
        except Exception as error:
            if isinstance(self.function, Solver):  # it tells of failed calls itself
                raise
            if rows > 1:  # one bad design must not fail the rest of its batch
                singles = ({k: v[i : i + 1] for k, v in designs.items()} for i in range(rows))
                return join([self.simulate(single) for single in singles])
            answer = {"failure": [f"{type(error).__name__}: {error}"] * rows}
            outputs = {each.name: np.full((rows, *each.shape), math.nan) for each in self.outputs}
        failure = [str(reason or "") for reason in answer.get("failure", [""] * rows)]
        for name, values in outputs.items():
            if not (finite := np.isfinite(values)).all():
                for i in np.flatnonzero(~finite.reshape(rows, -1).all(axis=1)):
                    failure[i] = failure[i] or f"{name} is not a finite number"
        if any(failure):
            for values in outputs.values():
                values[[bool(reason) for reason in failure]] = math.nan
        seconds = answer.get("call_seconds", [(time.perf_counter() - start) / max(rows, 1)] * rows)
        return Simulated(
            outputs,
            failure,
            list(map(float, seconds)),
            list(answer.get("call_folder", [""] * rows)),
        )

    def evaluate(self, designs: "pd.DataFrame") -> "pd.DataFrame":
        """`designs` with every variable, each output that is a number, and `failure`."""
        from surrobench.core.columns import evaluate_frame

        return evaluate_frame(self, designs)


def join(batches: Sequence[Simulated]) -> Simulated:
    """Several batches as one."""
    return Simulated(
        {name: np.concatenate([b.outputs[name] for b in batches]) for name in batches[0].outputs},
        [reason for b in batches for reason in b.failure],
        [seconds for b in batches for seconds in b.seconds],
        [folder for b in batches for folder in b.folder],
    )


def _numbers(answer: Mapping[str, Any], output: Output, rows: int) -> Array:
    if answer is None or output.name not in answer:
        raise ValueError(f"no output {output.name!r} was returned")
    return np.array(answer[output.name], dtype=float).reshape(rows, *output.shape)
