"""A figure as data. paper.py draws it for print, and scripts/chart.js in the page.

A section works out the numbers once, and says how they are shown. Neither renderer computes any.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from surrobench.report.style import INK, Look

Mark = Literal["line", "step", "dot", "ring", "link", "rule", "text", "cell", "shape"]


@dataclass(frozen=True)
class Axis:
    """With `levels` the places 0, 1, 2… bear those names, from the left or from the top."""

    label: str = ""
    log: bool = False
    limits: tuple[float | None, float | None] = (None, None)  # None fits the data
    levels: Sequence[str] = ()
    integer: bool = False


@dataclass(frozen=True, eq=False)
class Layer:
    """Marks of one kind. `data` is a frame, or what makes one, with some of these columns:

    x, y : The place. A `rule` has only one of them, and a `link` goes on to x2, y2.
    low, high : A band about a line, or a bar through a dot.
    method : Gives the row its look, and ties it to the page's legend.
    group : Parts the rows of a method into separate lines or shapes.
    text, shade : What a `text` or a `cell` says, and how dark a cell is, from 0 to 1.
    note : More to read on hover.

    A `colour`, `marker` or `line` overrides the method's. A `name` gets an entry in the legend.
    """

    mark: Mark
    data: pd.DataFrame | Mapping[str, Any]
    name: str = ""
    colour: str = ""
    marker: str = ""
    line: str = ""
    size: float = 1.0  # of a line or a marker, relative to the usual one

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows that have a place. `method` and `group` are always there."""
        frame = pd.DataFrame(self.data)
        keys = [key for key in ("x", "y", "x2", "y2") if key in frame]
        placed = np.isfinite(frame[keys].to_numpy(float)).all(axis=1)
        if "low" in frame:  # a band may go on where its line has ended
            placed |= np.isfinite(frame[["x", "low", "high"]].to_numpy(float)).all(axis=1)
        frame = frame[placed].reset_index(drop=True)
        return frame.assign(**{key: "" for key in ("method", "group") if key not in frame})

    def look(self, method: Look | None = None) -> Look:
        own = self.colour, self.marker, self.line
        return Look(*(a or b for a, b in zip(own, method or (INK, "o", "-"), strict=True)))


@dataclass(frozen=True, eq=False)
class Panel:
    """A pair of axes, with the first layer at the back. Without axes it is drawn to scale."""

    layers: Sequence[Layer]
    x: Axis | None = None
    y: Axis | None = None
    title: str = ""
    height: float = 2.4  # inches, with its labels
    method: str = ""  # if it shows only this one, and goes when that is hidden


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels in rows of `columns`. `shared` names the axes that have one scale throughout.

    `methods` has the look of each, the most important first. Past `style.DRAWN` they are grey
    and get no panels, unless the axes name them (`named`). Where more than `style.BANDED` are
    in colour, only the first and the last of those have their bands.
    """

    panels: Sequence[Panel]
    methods: Mapping[str, Look] = field(default_factory=dict)
    columns: int = 1
    shared: Literal["", "x", "y", "xy"] = ""
    named: bool = False

    def named_layers(self) -> list[Layer]:
        """A layer for each name in the legend."""
        layers = (layer for panel in self.panels for layer in panel.layers)
        return list({k.name: k for k in layers if k.name and len(k.frame)}.values())


def even_columns(panels: int, most: int = 3) -> int:
    """As few columns as fill the rows that `most` would need."""
    return math.ceil(panels / math.ceil(panels / most))


def axis_of(quantity: Any) -> Axis:
    """For a variable or an output: its name and unit, and a variable's scale or choices."""
    return Axis(
        f"{quantity.name} ({quantity.unit})" if quantity.unit else quantity.name,
        log=getattr(quantity, "scale", "") == "log",
        levels=list(map(str, quantity.choices)) if getattr(quantity, "unordered", False) else (),
        integer=getattr(quantity, "type", "") == "integer",
    )


def places(quantity: Any, values: Any) -> np.ndarray:
    """Where its values lie on `axis_of(quantity)`."""
    if getattr(quantity, "unordered", False):
        return np.array([quantity.choices.index(each) for each in values], dtype=float)
    return np.asarray(values, dtype=float)
