"""Measured cascades: a table of lift and drag, read as deviation and loss."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.optimize.elementwise import find_root

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem, Split
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns, Generator
from surrobench.problems.cascade.correlations import Cascade
from surrobench.surrogates.folds import Fold, groups_of, random_folds

if TYPE_CHECKING:
    import pandas as pd

RANGES = {  # of each column: wide enough for any cascade that the correlations can describe
    "camber": (0, 3),
    "solidity": (0.3, 2.5),
    "inlet_angle": (10, 80),
    "attack": (-20, 45),
    "cl": (-1, 3),
    "cd": (0.001, 0.5),
}
FEWEST_CASCADES, MOST_ROWS, MOST_FOLDS = 3, 2000, 40
MOST_DEGREES_OFF = 15  # NACA's own tests, stalled points too, are within half of this


@dataclass(frozen=True, eq=False)
class Measurements:
    """A row a point. `outputs` are `deviation` and `log_loss`, as in `Cascade.predicted`."""

    points: Cascade
    outputs: dict[str, Array]
    lines: Array  # of the file

    @property
    def cascades(self) -> Array:
        """A number for each row, shared by the rows that differ only in the angle of attack."""
        return groups_of([self.points.camber, self.points.solidity, self.points.inlet_angle])

    @property
    def identity(self) -> str:
        return digest(
            [v.tolist() for v in (*vars(self.points).values(), *self.outputs.values(), self.lines)]
        )

    def folds(self, most: int = MOST_FOLDS) -> list[Fold]:
        """Each cascade held out in turn, or several at a time if there are more than `most`."""
        return random_folds(self.cascades, count=most)


def inputs(points: Cascade, angle: str) -> dict[str, Array]:
    """What a surrogate is given. `angle` is "attack" or "off_design"."""
    return {name: getattr(points, name) for name in ("camber", "solidity", "inlet_angle", angle)}


def from_forces(points: Cascade, cl: Array, cd: Array) -> dict[str, Array]:
    """Deviation and ln ω by a momentum balance, with forces on the inlet dynamic pressure.

    With tan βₘ = (tan β₁ + tan β₂)/2, ω = cd σ / cos βₘ and
    cl = (2/σ) cos²β₁ (tan β₁ − tan β₂) / cos βₘ − cd tan βₘ. They are NaN if no β₂ gives that lift.
    """
    inlet = np.radians(points.inlet_angle)

    def excess_lift(tan_mean: Array, inlet: Array, solidity: Array, cl: Array, cd: Array) -> Array:
        turned = 4 / solidity * np.cos(inlet) ** 2 * (np.tan(inlet) - tan_mean)
        return turned * np.hypot(1, tan_mean) - cd * tan_mean - cl

    bracket = (np.tan(inlet) - 1) / 2, np.tan(inlet) + 2  # β₂ from −45° to well above β₁
    tan_mean = find_root(excess_lift, bracket, args=(inlet, points.solidity, cl, cd)).x
    outlet = np.degrees(np.arctan(2 * tan_mean - np.tan(inlet)))
    return {
        "deviation": outlet - points.ideal_outlet_angle,
        "log_loss": np.log(cd * points.solidity * np.hypot(1, tan_mean)),
    }


def read_measurements(path: Path) -> Measurements:
    """The table's columns are those of `RANGES`."""
    from surrobench.tabular.reader import read_table

    table = read_table(path)
    try:
        return _checked(table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(table: "pd.DataFrame") -> Measurements:
    from surrobench.tabular.values import need_column, numbers, refuse_cells

    if len(table) > MOST_ROWS:
        raise InputError(f"it has {len(table):,} rows, and the most is {MOST_ROWS:,}")
    cells = {name: table[need_column(table, name)] for name in RANGES}
    columns = {name: numbers(each) for name, each in cells.items()}
    for name, (low, high) in RANGES.items():
        within = (low <= columns[name]) & (columns[name] <= high)
        refuse_cells(cells[name], ~within, f"is not a number from {low} to {high}")
    cl, cd = columns.pop("cl"), columns.pop("cd")
    points = Cascade(**columns)
    measured = Measurements(points, from_forces(points, cl, cd), table.index.to_numpy())
    if len(set(measured.cascades)) < FEWEST_CASCADES:
        raise InputError(
            f"it needs {FEWEST_CASCADES} cascades or more, which differ in camber, solidity or "
            "inlet_angle, so that one can be held out"
        )
    plausible = np.abs(measured.outputs["deviation"] - points.deviation()) <= MOST_DEGREES_OFF
    refuse_cells(
        cells["cl"],
        ~plausible,
        f"gives no turning within {MOST_DEGREES_OFF}° of the correlation's; give cl and cd on the "
        "inlet dynamic pressure, and inlet_angle in degrees from the axis",
    )
    return measured


def _splits(measured: Measurements, angle: str, rng: Generator) -> list[Split]:
    from surrobench.tabular.records import ROW

    columns = inputs(measured.points, angle) | measured.outputs | {ROW: measured.lines}

    def rows(which: Array) -> Columns:
        return {name: values[which] for name, values in columns.items()}

    return [Split("cascades left out", [(rows(a), rows(b)) for a, b in measured.folds()])]


def measured_cascades(
    measurements: Path, angle: Literal["attack", "off_design"] = "attack"
) -> Problem:
    """Predict the `deviation` and the `log_loss` (ln ω) of a cascade that was never tested.

    For accuracy studies. `measurements` is your table of NACA 65 cascades, with the columns camber,
    solidity, inlet_angle, attack, cl and cd. Whole cascades are held out. The fourth input is the
    `angle` of attack, or the incidence less the correlations' design incidence.
    """
    measured = read_measurements(measurements)
    columns = inputs(measured.points, angle)
    return Problem(
        "measured-cascades",
        tuple(Variable(name, float(v.min()), float(v.max())) for name, v in columns.items()),
        (Output("deviation", unit="deg"), Output("log_loss")),
        identity=measured.identity,
        splits=partial(_splits, measured, angle),
    )
