"""One look a method throughout, and the parts that many figures share."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from surrobench.analysis.saving import baseline_of
from surrobench.analysis.standings import Standings
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe set, with olive and violet, which show on light and on dark.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999933", "#8c6bd6")
MARKERS = "osD^vPX"
LINES = ("-", "--", ":", "-.")
DRAWN = 8  # methods that one figure can tell apart
BANDED = 3  # and whose bands it can
INK, GREY, FAINT = "#1d2733", "#78828e", "#e4e7eb"


class Look(NamedTuple):
    colour: str
    marker: str
    line: str


def looks(results: Results) -> dict[str, Look]:
    """Past eight methods the colours repeat, with other markers and lines."""
    return {
        method: Look(COLOURS[i % 8], MARKERS[i % 7], LINES[i // 8 % 4])
        for i, method in enumerate(results.runs["method"].unique())
    }


def ranked_looks(
    results: Results, ranked: Standings, among: Container[str] | None = None
) -> dict[str, Look]:
    """The best first, except that the baseline is always among those that get a colour."""
    methods = [method for method in ranked.medians if among is None or method in among]
    baseline = baseline_of(results, ranked) if isinstance(results, OptimisationResults) else None
    if baseline in methods[DRAWN:]:
        methods.insert(DRAWN - 1, methods.pop(methods.index(str(baseline))))
    look = looks(results)
    return {method: look[method] for method in methods}


def crowding(methods: int, bands: bool = True) -> str:
    """What a caption must add where there are too many methods to draw them all in full."""
    some = " Only the best and the worst method in colour have their bands."
    grey = f" Methods past the first {DRAWN} are grey."
    return some * (bands and methods > BANDED) + grey * (methods > DRAWN)


def short(text: str, width: int = 30) -> str:
    """A name that leaves room for the figure."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def legend(figure: "Figure", methods: Mapping[str, Look], others: Iterable[Any] = ()) -> None:
    """Below the axes: the methods, then `others`, which are labelled artists."""
    from matplotlib.lines import Line2D

    handles = [
        Line2D([], [], color=look.colour, marker=look.marker, ls=look.line, label=short(method))
        for method, look in methods.items()
    ] + list(others)
    names = [str(each.get_label()) for each in handles]
    if names:
        fit = max(110 // (max(map(len, names)) + 8), 1)
        columns = math.ceil(len(names) / math.ceil(len(names) / fit))
        figure.legend(handles, names, loc="outside lower center", ncols=columns)


def panels(figure: "Figure", count: int, columns: int = 3, **shared: Any) -> "list[Axes]":
    """`count` axes, in rows of at most `columns`."""
    rows, columns = math.ceil(count / columns), min(count, columns)
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    for each in axes[max(count - columns, 0) : count]:
        each.tick_params(labelbottom=True)
    return axes[:count]
