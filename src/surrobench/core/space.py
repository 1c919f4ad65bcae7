"""Variables, and the one conversion between the user's units and the unit cube."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.fidelity import checked_levels
from surrobench.core.types import Array, Columns, Generator

if TYPE_CHECKING:
    from surrobench.core.rules.region import LegalRegion

MAX_STEPS = 1e9


@dataclass(frozen=True)
class Variable:
    """An input: a range (real or integer, linear or log) or a list of `choices`.

    With `low == high` or one choice it is fixed: passed to the simulator, hidden from models.

    Parameters
    ----------
    name : The key under which the simulator gets it.
    low, high : The bounds of a range.
    scale : "linear", or "log" to give each decade the same room.
    type : "real" or "integer".
    choices : Numbers or names, in place of a range.
    unit : Shown in reports.
    held : Makes it an operating condition, which this case holds at that value.
    step : Leaves only the values low, low + step, … up to high.
    fidelity : In place of a range: two or more levels of the simulator, each with the cost of a
        call, such as {"coarse": 0.1, "fine": 1}. The dearest is the truth.
    description : What it is, in a few words. Shown in reports.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    scale: Literal["linear", "log"] = "linear"
    type: Literal["real", "integer"] = "real"
    choices: tuple[Any, ...] = ()
    unit: str = ""
    held: float | None = None
    step: float | None = None
    fidelity: Any = ()  # kept as (level, cost) pairs, cheapest first
    description: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fidelity", checked_levels(self))
        if self.fidelity:
            object.__setattr__(self, "choices", [level for level, _ in self.fidelity])
        object.__setattr__(self, "choices", tuple(self.choices))
        if fault := self._fault():
            raise InputError(f"variable {self.name!r}: {fault}")

    def _fault(self) -> str | None:
        if self.scale not in ("linear", "log") or self.type not in ("real", "integer"):
            return "scale is 'linear' or 'log', and type is 'real' or 'integer'"
        if len(set(self.choices)) < len(self.choices):
            return "a choice is listed twice"
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            return "low and high must be finite"
        if self.low > self.high:
            return f"low ({self.low:g}) is above high ({self.high:g})"
        if self.scale == "log" and self.low <= 0:
            return "a log scale needs low above 0"
        if self.type == "integer" and (self.low % 1 or self.high % 1):
            return "an integer needs whole numbers for low and high"
        if self.held is not None and not self.low <= self.held <= self.high:
            return f"{self.held:g} is outside {self.low:g} to {self.high:g}"
        return None if self.step is None else self._step_fault(self.step)

    def _step_fault(self, step: float) -> str | None:
        if self.choices:
            return "give 'choices' or 'step', not both"
        if not 0 < step < math.inf or (self.type == "integer" and step % 1):
            return "a step is a number above 0, and an integer's is whole"
        if (self.high - self.low) / step > MAX_STEPS:
            return f"the range has over {MAX_STEPS:,.0f} steps; leave the step out"
        if self.low < self.high and self.levels == 1:
            return f"the step ({step:g}) is longer than the range"
        return None

    @cached_property
    def levels(self) -> float:
        """How many values are legal: infinity for a real range."""
        if self.choices:
            return len(self.choices)
        if self.step:  # (0.3 - 0.1) / 0.1 is just under 2
            return math.floor((self.high - self.low) / self.step + 1e-6) + 1
        if self.type == "integer" or self.low == self.high:
            return int(self.high - self.low) + 1
        return math.inf

    @property
    def spacing(self) -> float:
        """The distance between a range's legal values: 0 for a real one with no step."""
        return self.step or float(self.type == "integer")

    @property
    def is_free(self) -> bool:
        """Whether a strategy chooses it."""
        return self.levels > 1 and self.held is None and not self.fidelity

    @property
    def constant(self) -> Any:
        """Its value, if it is not free. Of a fidelity, the dearest level."""
        if self.fidelity:
            return self.choices[-1]
        return self.decode(np.zeros(1)).tolist()[0] if self.held is None else self.held

    @cached_property
    def unordered(self) -> bool:
        """Whether the choices are names, with no order among them."""
        return any(isinstance(each, str | bool) for each in self.choices)

    @cached_property
    def _ordered_choices(self) -> Array:
        return np.array(self.choices if self.unordered else sorted(self.choices), dtype=object)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """What 0 and 1 stand for. A value on a step owns the half step on each side of it."""
        last = self.low + (self.levels - 1) * self.step if self.step else self.high
        low, high = self.low - self.spacing / 2, last + self.spacing / 2
        if self.scale == "log":
            return math.log(max(low, self.low / 2)), math.log(high)
        return low, high

    @cached_property
    def _decimals(self) -> int:
        exponents = (Decimal(str(each)).as_tuple().exponent for each in (self.low, self.spacing))
        return -min(map(int, exponents))

    def nearest_step(self, values: Array) -> Array:
        """Of a variable with a `step`, as clean decimals: 2.3 and not 2.3000000000000003."""
        index = np.rint((values - self.low) / self.spacing).clip(0, self.levels - 1)
        clean = np.round(self.low + index * self.spacing, self._decimals) + 0.0  # never -0.0
        return clean.clip(self.low, self.high)

    def is_on_step(self, values: Array) -> Array:
        """Which values are those of its `step`, but for round-off."""
        return np.abs(values - self.nearest_step(values)) <= 1e-4 * self.spacing

    def decode(self, u: Array) -> Array:
        """Legal values for coordinates in [0, 1]."""
        if self.choices:
            picked = self._ordered_choices[self._level(u)]
            return picked if self.unordered else np.array(picked.tolist())
        start, end = self._ends
        values = start * (1 - u) + end * u
        if self.scale == "log":
            values = np.where(u <= 0, self.low, np.where(u >= 1, self.high, np.exp(values)))
        values = np.minimum(np.maximum(values, self.low), self.high)
        values = self.nearest_step(values) if self.step else values
        return np.rint(values).astype(int) if self.type == "integer" else values

    def interpolate(self, u: Array) -> Array:
        """Like `decode` for numbers, but passing smoothly from each legal value to the next."""
        if self.choices:
            centres = (np.arange(self.levels) + 0.5) / self.levels
            return np.interp(u, centres, self._ordered_choices.astype(float))
        if not self.spacing:
            return self.decode(u)
        values = self._ends[0] * (1 - u) + self._ends[1] * u
        return np.exp(values) if self.scale == "log" else values

    def neighbour(self, u: Array, sign: int) -> Array:
        """The coordinates of a discrete variable's next value up (1) or down (-1), if any."""
        if self.choices:
            return (self._level(u + sign / self.levels) + 0.5) / self.levels
        return self.encode(self.nearest_step(self.decode(u) + sign * self.spacing))

    def encode(self, values: Array) -> Array:
        """Coordinates of values; beyond [0, 1] for a value beyond the bounds."""
        if self.choices:
            level = {choice: i for i, choice in enumerate(self._ordered_choices)}
            return (np.array([level[each] for each in values]) + 0.5) / self.levels
        start, end = self._ends
        values = np.asarray(values, dtype=float)
        return ((np.log(values) if self.scale == "log" else values) - start) / (end - start or 1)

    def features(self, u: Array) -> Array:
        """What a model should see, (points, columns), within [0, 1].

        Numeric choices keep their spacing. k names become the corners of a regular simplex in
        k - 1 columns, so that no two are nearer than any others. A variable is not rounded to its
        `step`, since past results may lie between them.
        """
        if not self.choices:
            return (u if self.step or self.levels == math.inf else self.encode(self.decode(u)))[
                :, None
            ]
        if self.unordered:
            from scipy.linalg import helmert

            corners = helmert(len(self.choices)).T / math.sqrt(2)
        else:
            numbers = self._ordered_choices.astype(float)
            corners = numbers[:, None] / np.ptp(numbers)
        return (corners - corners.min(axis=0))[self._level(u)]

    def _level(self, u: Array) -> Array:
        return np.clip((u * self.levels).astype(int), 0, len(self.choices) - 1)


@dataclass(frozen=True)
class Space:
    """The unit cube of some variables: one coordinate each, in order.

    Where there are rules, `region` is the part of it that they leave.
    """

    variables: tuple[Variable, ...]
    region: "LegalRegion | None" = None

    @property
    def dimension(self) -> int:
        return len(self.variables)

    @cached_property
    def size(self) -> float:
        """How many designs there are: infinity with any real variable."""
        if self.region:
            return self.region.size
        return math.prod(float(each.levels) for each in self.variables)

    @cached_property
    def continuous(self) -> Array:
        """Which coordinates are real, (dimension,)."""
        return np.array([each.levels == math.inf for each in self.variables], dtype=bool)

    @cached_property
    def _discrete(self) -> list[tuple[int, Variable]]:
        return [(j, each) for j, each in enumerate(self.variables) if each.levels != math.inf]

    @cached_property
    def _plain(self) -> tuple[Array, Array, list[tuple[int, Variable]]]:
        low, high = np.array([(v.low, v.high) for v in self.variables], float).reshape(-1, 2).T
        logs = [(j, each) for j, each in enumerate(self.variables) if each.scale == "log"]
        return low, high, self._discrete + logs

    def decode(self, X: Array) -> dict[str, Array]:
        low, high, special = self._plain  # plain real variables go at once, being the many
        plain = np.minimum(np.maximum(low * (1 - X) + high * X, low), high).T.copy()
        columns = {each.name: values for each, values in zip(self.variables, plain, strict=True)}
        return columns | {each.name: each.decode(X[:, j]) for j, each in special}

    def encode(self, designs: Columns) -> Array:
        rows = len(next(iter(designs.values())))
        columns = [each.encode(designs[each.name]) for each in self.variables]
        return np.array(columns, dtype=float).reshape(self.dimension, rows).T

    def snap(self, X: Array) -> Array:
        """The points that stand for the legal designs nearest to `X`.

        They are within the bounds and the rules. Under several rules or a nonlinear one, a point
        may be close by and not the very nearest.
        """
        X = np.minimum(np.maximum(X, 0.0), 1.0)
        for j, each in self._discrete:
            X[:, j] = each.encode(each.decode(X[:, j]))
        return self.region.nearest(X) if self.region else X

    def sample(self, count: int, rng: Generator) -> Array:
        """Uniform random points that obey the rules. Snapped ones would pile up on their edge."""
        if self.region:
            return self.region.sample(count, rng)
        return rng.random((count, self.dimension))

    def contains(self, X: Array) -> Array:
        """Which points are within the bounds and rules, and on the steps. Past ones may not be."""
        inside = (np.abs(X - 0.5) < 0.5 + 1e-9).all(axis=1)
        for j, each in self._discrete:
            if each.step:
                inside &= each.is_on_step(each.interpolate(X[:, j]))
        return np.asarray(inside & self.region.contains(X) if self.region else inside)

    def features(self, X: Array) -> Array:
        """Inputs for a model. Real coordinates stay where and as they are; extra columns follow."""
        if not self._discrete:
            return X
        blocks = [each.features(X[:, j]) for j, each in enumerate(self.variables)]
        return np.hstack([block[:, :1] for block in blocks] + [block[:, 1:] for block in blocks])
