"""A problem: its definition, and the batched function that computes its outputs."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from surrobench.core.definition import Definition, Output
from surrobench.core.errors import InputError, SimulatorError
from surrobench.core.penalties import ROUND_FROM, is_penalty
from surrobench.core.types import Array, Columns, Generator

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Simulated:
    """Answers for a batch. A failed design has a reason in `failure` and NaN in every output."""

    outputs: dict[str, Array]
    failure: list[str]
    seconds: list[float]
    folder: list[str]

    def columns(self) -> dict[str, Any]:
        """Each output that is a number, and `failure`."""
        return {k: v for k, v in self.outputs.items() if v.ndim == 1} | {"failure": self.failure}


@dataclass(frozen=True)
class Split:
    """One way to hold data out: (training, test) pairs whose test errors are pooled.

    Each table has a column for every variable; one without the outputs is simulated.
    """

    name: str
    folds: Sequence[tuple[Columns, Columns]]


@runtime_checkable
class Solver(Protocol):
    """A problem's function that tells of failed designs itself, so an error in it is a fault."""

    max_parallel: int | None

    def __call__(self, designs: Columns) -> Mapping[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Problem(Definition):
    """A simulator, with its variables and outputs and what is known about its best designs.

    Parameters
    ----------
    name : Its label in a study, unless the entry gives another.
    variables : Each a `Variable`.
    outputs : Each an `Output`.
    function : Takes one array a variable, by name, and returns one array an output. It may add
        `failure`: a reason for each design, or "". For a function of one design, see `CallSolver`.
        Without one, the problem serves only `suggest` and tables of past runs.
    rules : Comparisons among the variables, such as "t + b <= 10" or "a + b + c == 1". No call
        breaks one. They are read as arithmetic, and an equality must be linear.
    optimum : The best value of a single objective. Runs are then scored by regret.
    span : The objective's range over the box, which sets the regret that counts as solved.
    front : The best known front, (points, objectives), for IGD+.
    ideal, nadir : The best and the worst value of each objective on the front, which fix the scale
        of the hypervolume. By default they come from `front`, or else from the runs.
    cheap : A call takes milliseconds, so audits are on by default and calls are not kept.
    noisy : The same design gives another answer each time.
    noise : The standard deviation of normal noise that is added to each objective.
    failed_values : Numbers that the simulator answers in place of failing.
    derived : For each output that is computed from the others, the function of those.
    identity : A hash of any files that decide the outputs.
    notes : Sentences that a reader of the results must see.
    transient : The name of a variable that only stops a transient.
    splits : Given a generator, returns the problem's own training and test sets, each a `Split`.
    outline : Given a design, returns its shape: (points, 2), in Selig order.
    draw : Given a matplotlib figure and a design, draws the design.
    draw_fit : Given a figure and a frame of held-out predictions, draws those.

    `optimum`, `front`, `ideal` and `nadir` are in the user's units and signs. Only scoring reads
    them.
    """

    function: Callable[[Columns], Mapping[str, Any]] | None = None
    _: KW_ONLY
    cheap: bool = False
    identity: str = ""
    splits: Callable[[Generator], Sequence[Split]] | None = None

    def simulate(self, designs: Columns) -> Simulated:
        """Call the function. Whatever goes wrong with a design becomes its `failure`."""
        if self.function is None:
            raise SimulatorError(
                f"{self.name} has no simulator; give its problem file a 'command', a 'function' "
                "or a 'table'"
            )
        self.refuse_broken_rules(designs)
        rows = len(designs[self.variables[0].name])
        start = time.perf_counter()
        try:
            answer = self.function({name: values.copy() for name, values in designs.items()})
            return self.read_answer(answer, rows, time.perf_counter() - start)
        except InputError:
            raise
        except Exception as error:
            if isinstance(self.function, Solver):
                raise
            if rows > 1:  # one bad design must not fail the rest of its batch
                singles = ({k: v[i : i + 1] for k, v in designs.items()} for i in range(rows))
                return join([self.simulate(single) for single in singles])
            answer = {each.name: np.full((rows, *each.shape), math.nan) for each in self.outputs}
            answer["failure"] = np.array([f"{type(error).__name__}: {error}"] * rows)
            return self.read_answer(answer, rows, time.perf_counter() - start)

    def read_answer(self, answer: Mapping[str, Any], rows: int, seconds: float = 0.0) -> Simulated:
        """What the function returned for `rows` designs, checked, with the derived outputs."""
        outputs = {
            o.name: _numbers(answer, o, rows) for o in self.outputs if o.name not in self.derived
        }
        if self.derived:
            outputs |= {name: derive(outputs) for name, derive in self.derived.items()}
            outputs = {each.name: outputs[each.name] for each in self.outputs}
        failure = [str(reason or "") for reason in answer.get("failure", [""] * rows)]
        for name, values in outputs.items():
            if np.abs(values).max(initial=0) < ROUND_FROM and not len(self.failed_values):
                continue  # the usual case, in one test: NaN fails it too
            if not (finite := np.isfinite(values)).all():
                for i in np.flatnonzero(~finite.reshape(rows, -1).all(axis=1)):
                    failure[i] = failure[i] or f"{name} is not a finite number"
            if values.ndim == 1 and name not in self.derived:
                for i in np.flatnonzero(is_penalty(values, self.failed_values)):
                    failure[i] = failure[i] or f"penalty value: {name} = {values[i]:g}"
        if any(failure):
            for values in outputs.values():
                values[[bool(reason) for reason in failure]] = math.nan
        return Simulated(
            outputs,
            failure,
            list(map(float, answer.get("call_seconds", [seconds / max(rows, 1)] * rows))),
            list(answer.get("call_folder", [""] * rows)),
        )

    def evaluate(self, designs: "pd.DataFrame") -> "pd.DataFrame":
        """Simulate designs, keeping no call.

        Parameters
        ----------
        designs : A frame with a column for each variable, in its own units.

        Returns
        -------
        That frame with every variable, each output that is a number, and `failure`.
        """
        import pandas as pd

        from surrobench.tabular.columns import designs_to_run, with_outputs

        columns = designs_to_run(self, frame := pd.DataFrame(designs))
        return with_outputs(self, frame, columns, self.simulate(columns).columns())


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
