"""Plots of the tables that `sensitivity` and `reliability` return, the sources side by side."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from surrobench.core.types import Array
from surrobench.report.render import render
from surrobench.report.section import Plot
from surrobench.report.style import COLOURS, FAINT, GREY, MARKERS, Look, legend, short
from surrobench.storage.files import write_files
from surrobench.tabular.export import to_csv

MOST_OUTPUTS, MOST_VARIABLES = 12, 20  # that a plot shows


def plot_sensitivity(table: pd.DataFrame, figure: Figure | None = None) -> Figure:
    """First-order and total indices with their intervals, the weightiest variables on top.

    Parameters
    ----------
    table : What `sensitivity` returned.
    figure : A matplotlib figure to draw on; by default a new one.

    Returns
    -------
    The figure.
    """
    figure = figure or Figure((8, _sensitivity_height(table)), layout="constrained")
    looks, outputs = _looks(table), table["output"].unique()
    grid = figure.subplots(min(len(outputs), MOST_OUTPUTS), 2, sharey="row", squeeze=False)
    for pair, output in zip(grid, outputs, strict=False):
        rows = table[table["output"] == output]
        weights = rows.groupby("variable", sort=False)["total"].first()
        order = list(weights.sort_values(ascending=False, kind="stable").index[:MOST_VARIABLES])
        for axes, index, title in zip(pair, ("first", "total"), ("alone", "in total"), strict=True):
            for k, (source, look) in enumerate(looks.items()):
                own = rows[rows["source"] == source].set_index("variable").reindex(order)
                y = _places(len(order), k, len(looks))
                axes.hlines(y, own[f"{index}_low"], own[f"{index}_high"], color=look.colour)
                axes.plot(own[index], y, look.marker, color=look.colour)
            axes.set_title(f"{short(output)}: {title}", parse_math=False)
            axes.set_xlim(min(axes.get_xlim()[0], -0.03), max(axes.get_xlim()[1], 1.03))
            _name_rows(axes, order)
            if rows[index].isna().all():
                axes.text(0.5, 0.5, "undefined", ha="center", color=GREY, transform=axes.transAxes)
    for axes, index in zip(grid[-1], ("first-order", "total"), strict=True):
        axes.set_xlabel(f"{index} Sobol index, with 95 % interval")
    if len(outputs) > MOST_OUTPUTS or table["variable"].nunique() > MOST_VARIABLES:
        figure.suptitle(f"At most {MOST_OUTPUTS} outputs and {MOST_VARIABLES} variables are shown")
    _legend(figure, looks, [])
    return figure


def plot_reliability(table: pd.DataFrame, figure: Figure | None = None) -> Figure:
    """Each mode's probability and the system's, on a log scale, with their intervals.

    Parameters
    ----------
    table : What `reliability` returned.
    figure : A matplotlib figure to draw on; by default a new one.

    Returns
    -------
    The figure. An interval that starts at 0 runs off its left edge.
    """
    figure = figure or Figure((8, _reliability_height(table)), layout="constrained")
    axes, looks = figure.subplots(), _looks(table)
    names = table["mode"].where(table["method"] != "cim", table["mode"] + " by CIM")
    order, values = list(names.unique()), table[["probability", "low", "high"]].to_numpy()
    edge = values[values > 0].min() / 3
    for k, (source, look) in enumerate(looks.items()):
        own = table.set_index(names)[(table["source"] == source).to_numpy()].reindex(order)
        y, p = _places(len(order), k, len(looks)), own["probability"]
        axes.hlines(y, own["low"].clip(lower=edge), own["high"], look.colour)
        axes.plot(p.where(p > 0), y, look.marker, color=look.colour)
        axes.plot(own["high"].where(p == 0), y, "<", color=look.colour, mfc="white")
    axes.set(xscale="log", xlabel="probability of failure, with 95 % interval")
    axes.set_xlim(left=edge)
    _name_rows(axes, order)
    never = Line2D([], [], color=GREY, marker="<", mfc="white", ls="", label="never seen: at most")
    _legend(figure, looks, [never] if (table["probability"] == 0).any() else [])
    return figure


def write_analysis(name: str, table: pd.DataFrame, folder: Path) -> Path:
    """Write `name` (sensitivity or reliability) as CSV, SVG and PDF. Returns the SVG file."""
    plot, height = _PLOTS[name]
    svg, pdf = render(Plot(name, "", "", lambda figure: plot(table, figure), height(table)))
    files = {"csv": to_csv(table).encode(), "svg": svg, "pdf": pdf}
    write_files(folder, {f"{name}.{suffix}": content for suffix, content in files.items()})
    return folder / f"{name}.svg"


def _looks(table: pd.DataFrame) -> dict[str, Look]:
    sources = table["source"].unique()
    return {name: Look(COLOURS[k % 8], MARKERS[k % 7], "") for k, name in enumerate(sources)}


def _legend(figure: Figure, looks: dict[str, Look], others: list[Line2D]) -> None:
    legend(figure, looks, others)
    for text in figure.legends[-1].get_texts():
        text.set_parse_math(False)


def _places(rows: int, source: int, sources: int) -> Array:
    return np.arange(rows) + 0.7 * (source - (sources - 1) / 2) / sources


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), map(short, names), parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.5, linewidth=0, zorder=0)


def _inches(rows: int, table: pd.DataFrame) -> float:
    return rows * (0.14 + 0.08 * table["source"].nunique())


def _sensitivity_height(table: pd.DataFrame) -> float:
    panel = 0.6 + _inches(min(table["variable"].nunique(), MOST_VARIABLES), table)
    return 0.8 + min(table["output"].nunique(), MOST_OUTPUTS) * panel


def _reliability_height(table: pd.DataFrame) -> float:
    return 1.2 + _inches(table["mode"].nunique() + 1, table)


_PLOTS: dict[str, tuple[Callable[..., Figure], Callable[[pd.DataFrame], float]]] = {
    "sensitivity": (plot_sensitivity, _sensitivity_height),
    "reliability": (plot_reliability, _reliability_height),
}
