"""What a report is made of.

A section is a function of `Results` that yields blocks, and yields nothing where the frames it
reads are empty. It starts with a `Chapter`; blocks that several sections put under one title
are joined, in the order of `build.SECTIONS`. All text is plain: it is escaped where it is written.
A `name` becomes a file name, and must be unique among tables or among plots.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import pandas as pd

from surrobench.core.types import Array
from surrobench.report.chart import Axis, Chart
from surrobench.report.style import Look
from surrobench.report.table import Table
from surrobench.results.base import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 8.0  # of a figure, in inches


@dataclass(frozen=True)
class Chapter:
    title: str
    problem: str = ""


def chapter_of(problem: str) -> Chapter:
    """Where everything about one problem goes."""
    return Chapter(f"Problem: {problem}", problem)


@dataclass(frozen=True)
class Text:
    """A paragraph. A `note` is something the reader must not miss."""

    text: str
    kind: Literal["plain", "note", "code"] = "plain"


@dataclass(frozen=True)
class Finding:
    """A conclusion about `subject`: the first sentence stands out, and the rest support it."""

    subject: str
    sentences: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure. Its caption says how to read it, on paper as well as in the page.

    A `Chart` is interactive in the page. A function makes a picture: it gets an empty figure with
    constrained layout, in the report's style, where `$` is plain text. A `foreign` one is a
    problem's own: it may use mathtext, and may fail without harm.
    """

    name: str
    title: str
    caption: str
    draw: "Chart | Callable[[Figure], object]"
    height: float = 3.4  # of a picture, in inches
    foreign: bool = False
    detail: bool = False  # a study of many problems has it only for its first few


@dataclass(frozen=True, eq=False)
class Explorer:
    """Designs that a reader filters, looks at and saves. Only the page has it."""

    name: str
    caption: str
    frame: pd.DataFrame  # a row a design, as it is saved
    axes: Sequence[tuple[Axis, Array]]  # with each design's place; the first is its number
    pair: tuple[int, int]  # the axes that are plotted against each other at first
    kinds: pd.Series  # each design's key in `looks`; named "method" if the legend is to hide them
    looks: Mapping[str, Look]
    outlines: dict[int, Array]  # by row
    first: int = 0  # the row that is shown at first
    folded: bool = False
    title: str = "Design explorer"


@dataclass(frozen=True)
class Download:
    """A text file that goes beside the tables, and is linked from the page."""

    name: str
    suffix: str
    text: str


Block: TypeAlias = Chapter | Text | Finding | Table | Plot | Explorer | Download
Section: TypeAlias = Callable[[Results], Iterable[Block]]
