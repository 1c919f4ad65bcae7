"""What a problem varies and measures, apart from how that is computed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.fidelity import COST
from surrobench.core.match import Match
from surrobench.core.rules.parse import ROUND_OFF, SIX_DIGITS
from surrobench.core.rules.region import with_rules
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Columns, Design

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
    equality is a narrow band between the two.

    Parameters
    ----------
    name : The key under which the simulator returns it.
    goal : "min" or "max" for an objective.
    low, high : The least and the greatest value of a feasible design.
    unit : Shown in reports.
    shape : Of an array; empty for a number.
    layout : A `Layout`: where and when an array's values lie.
    worst : Of an objective, the worst value that is of interest. Strategies for several objectives
        take it as their reference point. It is no constraint, and changes no score.
    description : What it is, in a few words. Shown in reports.
    """

    name: str
    goal: Literal["min", "max"] | None = None
    low: float | None = None
    high: float | None = None
    unit: str = ""
    shape: tuple[int, ...] = ()
    layout: Any = field(default=None, compare=False, repr=False)
    worst: float | None = None
    description: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.goal not in ("min", "max", None):
            raise InputError(f"objective {self.name!r}: write 'min' or 'max', not {self.goal!r}")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"constraint {self.name!r}: its minimum is above its maximum")
        if self.worst is not None and not (self.goal and np.isfinite(self.worst)):
            raise InputError(f"output {self.name!r}: 'worst' is a finite value of an objective")


@dataclass(frozen=True, eq=False)
class Definition:
    """Variables, outputs, and what is known about the best designs. `Problem` lists the fields.

    It is all that a results folder records of a problem, and all that a table of runs needs.
    """

    name: str
    variables: tuple[Variable, ...]
    outputs: tuple[Output, ...]
    _: KW_ONLY
    rules: Sequence[str] = ()
    optimum: float | None = None
    span: float | None = None
    front: Array | None = None
    ideal: Sequence[float] | None = None
    nadir: Sequence[float] | None = None
    noisy: bool = False
    noise: float = 0.0
    failed_values: Sequence[float] = ()
    derived: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    transient: str | None = None
    outline: Callable[[Design], Array] | None = None
    draw: "Callable[[Figure, Design], None] | None" = None
    draw_fit: "Callable[[Figure, pd.DataFrame], None] | None" = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", tuple(self.variables))
        object.__setattr__(self, "outputs", tuple(self.outputs))
        if not self.variables or not self.outputs:
            raise InputError("a problem needs at least one variable and one output")
        names = [each.name for each in self.variables] + [each.name for each in self.outputs]
        noise_free = [f"{each.name}_noise_free" for each in self.objectives if self.noise]
        if len(fidelities := [each.name for each in self.variables if each.fidelity]) > 1:
            raise InputError(
                f"{' and '.join(fidelities)} are fidelities; give one, with a level for each "
                "combination"
            )
        for name in names:
            if name in RESERVED or name in noise_free or (fidelities and name == COST):
                raise InputError(f"the name {name!r} is a column of the results; choose another")
            if names.count(name) > 1:
                raise InputError(f"the name {name!r} is used twice")
        shapes = {each.name: each.shape for each in self.outputs if each.name not in self.derived}
        for match in (each for each in self.derived.values() if isinstance(each, Match)):
            match.check(shapes)
        listed = isinstance(self.rules, list | tuple)
        if not (listed and all(isinstance(each, str) for each in self.rules)):
            raise InputError('rules is a list of texts, such as ["x + y <= 1"]')
        object.__setattr__(self, "rules", tuple(self.rules))
        if self.rules:
            with_rules(self.variables, tuple(self.rules))  # refuses those that nothing satisfies

    @cached_property
    def space(self) -> Space:
        """The variables that a strategy chooses, and the rules among them."""
        region = with_rules(self.variables, tuple(self.rules))[1] if self.rules else None
        return Space(tuple(each for each in self.variables if each.is_free), region)

    @cached_property
    def conditions(self) -> Space:
        """The operating conditions, which only an initial design may vary."""
        return Space(tuple(v for v in self.variables if v.held is not None))

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The value of each fixed variable and held condition, and the dearest fidelity level."""
        return {each.name: each.constant for each in self.variables if not each.is_free}

    @cached_property
    def fidelity(self) -> Variable | None:
        """The variable that names the simulator's level, if it has levels."""
        return next((each for each in self.variables if each.fidelity), None)

    @cached_property
    def levels(self) -> dict[Any, float]:
        """The cost of a call at each fidelity level, in calls of the dearest; cheapest first."""
        pairs = list(self.fidelity.fidelity) if self.fidelity else []
        return {level: cost / pairs[-1][1] for level, cost in pairs}

    @property
    def dearest(self) -> Any:
        """The level that is the truth; None without levels."""
        return self.fidelity.constant if self.fidelity else None

    def at_level(self, level: Any) -> Self:
        """The problem with its fidelity fixed at one level."""
        fixed = (Variable(v.name, choices=(level,)) if v.fidelity else v for v in self.variables)
        return replace(self, variables=tuple(fixed))

    def costs(self, designs: Columns) -> Array:
        """What a call of each design takes from a budget: 1, or less at a cheaper level."""
        if self.fidelity is None:
            return np.ones(len(designs[self.variables[0].name]))
        return np.array([self.levels[level] for level in designs[self.fidelity.name]], dtype=float)

    def level_of(self, design: Design) -> Any:
        """One design's fidelity level; None without levels."""
        return design.get(self.fidelity.name) if self.fidelity else None

    def cost_of(self, design: Design) -> float:
        return self.levels.get(self.level_of(design), 1)

    def at_dearest(self, designs: Any) -> Array:
        """Which designs, as columns or a frame, are at the dearest level: all, without levels."""
        return np.asarray(self.costs(designs) == 1)

    @property
    def effort(self) -> str:
        """What its budget counts, as the label of an axis."""
        if self.fidelity is None:
            return "simulator calls"
        return f"cost, in calls at {self.fidelity.name} = {self.dearest}"

    @cached_property
    def match(self) -> Match | None:
        """That of the only objective, if it is one. Noise added to it would not be in its terms."""
        if len(self.objectives) != 1 or self.objectives[0].goal != "min" or self.noise:
            return None
        found = self.derived.get(self.objectives[0].name)
        return found if isinstance(found, Match) else None

    @cached_property
    def objectives(self) -> tuple[Output, ...]:
        return tuple(each for each in self.outputs if each.goal)

    @cached_property
    def signs(self) -> Array:
        """What turns each objective into one to minimise, and back."""
        return np.array([-1.0 if each.goal == "max" else 1.0 for each in self.objectives])

    @cached_property
    def worst(self) -> Array:
        """Each objective's `worst`, in the sign that is minimised; NaN where none is given."""
        return np.array([each.worst for each in self.objectives], dtype=float) * self.signs

    @cached_property
    def limits(self) -> list[tuple[str, float, float]]:
        """(output, bound, factor) of each g = factor * (output - bound), which is to be <= 0."""
        return [
            (each.name, bound, sign / (max(abs(each.low or 0), abs(each.high or 0)) or 1))
            for each in self.outputs
            for bound, sign in ((each.low, -1.0), (each.high, 1.0))
            if bound is not None
        ]

    @cached_property
    def scored(self) -> set[str]:
        """The names of the objectives and the constraints."""
        return {each.name for each in self.objectives} | {name for name, _, _ in self.limits}

    def broken_rules(self, designs: Columns, slack: float = ROUND_OFF) -> Array:
        """For each design, the text of the first rule that it breaks, or "".

        An equality need only hold to six digits, so that a third can be written down.
        """
        broken = np.full(len(designs[self.variables[0].name]), "", dtype=object)
        for rule in with_rules(self.variables, tuple(self.rules))[0][::-1] if self.rules else ():
            holds = rule.holds(designs, SIX_DIGITS if rule.equal else slack)
            broken = np.where(holds, broken, rule.text)
        return broken

    def refuse_broken_rules(self, designs: Columns, rows: Any = None) -> None:
        """Stop designs from being simulated if any breaks a rule. `rows` are their labels."""
        if (
            self.rules
            and (found := np.flatnonzero((broken := self.broken_rules(designs)) != "")).size
        ):
            which = "a design" if rows is None else f"row {rows[found[0]]}"
            more = f" (and {len(found) - 1:,} more break one)" * (len(found) > 1)
            raise InputError(f"{which} breaks the rule {broken[found[0]]!r}{more}")

    def counts(self, designs: Columns) -> Array:
        """Which designs may be scored and recommended. Past results may not be.

        They are within the bounds, on the steps, at the held conditions, within the rules and at
        the dearest level.
        """
        keep = self.broken_rules(designs, SIX_DIGITS) == ""
        for each in self.variables:
            values = designs[each.name]
            if each.fidelity:
                keep &= self.at_dearest(designs)
            elif each.held is not None:
                keep &= np.abs(values - each.held) <= 1e-12 * (each.high - each.low)
            elif not each.choices and each.levels > 1:
                keep &= Space((each,)).contains(each.encode(values)[:, None])
        return np.asarray(keep)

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
