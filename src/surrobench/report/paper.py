"""Draw a `Chart` with seaborn."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from surrobench.report.chart import Axis, Chart, Layer, Panel
from surrobench.report.section import WIDTH
from surrobench.report.style import BANDED, DRAWN, FAINT, INK, Look, legend, short

LETTERS = 14  # to the inch
RASTERISED = 200  # dots, past which a file holds them as a picture


def draw(chart: Chart, figure: Figure) -> None:
    """Also gives the figure its height."""
    drawn = dict(list(chart.methods.items())[: None if chart.named else DRAWN])
    banded = list(drawn) if len(drawn) <= BANDED else list(drawn)[:: len(drawn) - 1]
    looks = dict.fromkeys(chart.methods, Look(FAINT, "", "-")) | drawn
    panels = [panel for panel in chart.panels if not panel.method or panel.method in drawn]
    columns = min(chart.columns, len(panels))
    heights = [panel.height for panel in panels[::columns]]
    shared: dict[str, Any] = {f"share{k}": k in chart.shared for k in "xy"}
    grid = figure.subplots(len(heights), columns, squeeze=False, height_ratios=heights, **shared)
    for spare in grid.flat[len(panels) :]:
        spare.remove()
    for axes, panel in zip(grid.flat, panels, strict=False):
        axes.set(xlabel="x", ylabel="y")  # or seaborn would make the ticks, to decide on labels
        for layer in (layer for layer in panel.layers if len(layer.frame)):
            own = {m: layer.look(look) for m, look in reversed(looks.items())} | {"": layer.look()}
            _layer(axes, layer, own, ["", *banded])
    for i, (axes, panel) in enumerate(zip(grid.flat, panels, strict=False)):
        _label(axes, panel, WIDTH / columns)
        below = panels[i + columns :][:1]
        if "x" in chart.shared and below and below[0].x == panel.x:
            axes.set_xlabel("")
        else:
            axes.tick_params(labelbottom=True)
        if "y" in chart.shared and i % columns:
            axes.set_ylabel("")
    if not any(layer.mark in ("line", "step") for panel in panels for layer in panel.layers):
        drawn = {method: look._replace(line="") for method, look in drawn.items()}
    _legend(figure, chart, {} if chart.named or all(p.method for p in panels) else drawn)
    figure.set_figheight(sum(heights) + 0.4 * len(figure.legends))


def _layer(axes: Axes, layer: Layer, looks: Mapping[str, Look], banded: list[str]) -> None:
    frame, present = layer.frame, set(layer.frame["method"])
    looks = {method: look for method, look in looks.items() if method in present}
    if layer.mark in ("line", "step"):
        _lines(axes, layer, looks, banded)
    elif layer.mark in ("dot", "ring"):
        _dots(axes, layer, looks)
    elif layer.mark == "link":
        ends = frame[["x", "y", "x2", "y2"]].to_numpy(float).reshape(-1, 2, 2)
        colours = [looks[method].colour for method in frame["method"]]
        axes.add_collection(LineCollection(list(ends), colors=colours, lw=1.5 * layer.size))
    elif layer.mark == "rule":
        across, key = (axes.axvline, "x") if "x" in frame else (axes.axhline, "y")
        for place in frame[key]:
            across(place, color=layer.look().colour, ls=layer.look().line, lw=1.5 * layer.size)
    elif layer.mark == "shape":
        for _, outline in frame.groupby("group"):
            axes.fill(outline["x"], outline["y"], facecolor=FAINT, edgecolor=INK, lw=0.8)
    elif layer.mark == "cell":
        shades = sns.color_palette("Blues", as_cmap=True)(0.08 + 0.8 * frame["shade"].to_numpy())
        axes.bar(frame["x"], 0.96, 0.98, frame["y"] - 0.48, color=shades)
        axes.grid(False)
    else:
        axes.update_datalim(frame[["x", "y"]])
    for row in frame.itertuples() if "text" in frame else ():
        colour = "white" if getattr(row, "shade", 0) > 0.6 else INK
        above = 9 * (layer.mark in ("dot", "ring"))
        axes.annotate(
            row.text, (row.x, row.y), (above, above), textcoords="offset points", color=colour,
            ha="center", va="center",
        )  # fmt: skip


def _lines(axes: Axes, layer: Layer, looks: Mapping[str, Look], banded: list[str]) -> None:
    frame = layer.frame
    step: Any = "post" if layer.mark == "step" else None
    for method in (method for method in looks if method in banded and "low" in frame):
        for _, part in frame[frame["method"] == method].groupby("group"):
            band = part["x"], part["low"], part["high"]
            axes.fill_between(*band, step=step, color=looks[method].colour, alpha=0.16, lw=0)
    frame, first = frame.dropna(subset="y"), len(axes.lines)
    sns.lineplot(
        frame, x="x", y="y", hue="method", hue_order=list(looks), units="group", estimator=None,
        palette={method: look.colour for method, look in looks.items()}, sort=False, legend=False,
        drawstyle="steps-post" if step else "default", lw=1.5 * layer.size, mew=0, ms=5.5, ax=axes,
    )  # fmt: skip
    groups = frame.groupby("method")["group"].nunique()
    methods = [method for method in looks for _ in range(groups.get(method, 0))]
    for k, (method, line) in enumerate(zip(methods, axes.lines[first:], strict=True)):
        line.set(ls=looks[method].line)
        if method and layer.size >= 1:  # staggered, so that lines that coincide both show
            every = max(np.size(line.get_xdata()) // 6, 1)
            line.set(marker=looks[method].marker, markevery=(k * every // len(methods), every))


def _dots(axes: Axes, layer: Layer, looks: Mapping[str, Look]) -> None:
    """A call for each method: a file then defines its marker once."""
    frame, hollow = layer.frame, layer.mark == "ring"
    for method, (colour, marker, _) in looks.items():
        own = frame[frame["method"] == method]
        if "low" in own:
            axes.vlines(own["x"], own["low"], own["high"], colour, alpha=0.25, lw=5)
        sns.scatterplot(
            x=own["x"].to_numpy(), y=own["y"].to_numpy(), ax=axes, s=26 * layer.size**2, zorder=2,
            marker=marker or "o", color="white" if hollow else colour, edgecolor=colour,
            linewidth=0.9 * hollow, alpha=0.75 if len(frame) > 30 else 1,
            rasterized=len(own) > RASTERISED,
        )  # fmt: skip


def _label(axes: Axes, panel: Panel, width: float) -> None:
    axes.set_title(_wrapped(panel.title, width - 0.7))
    if panel.x is None or panel.y is None:
        axes.set_aspect("equal")
        axes.margins(0.01, 0.1)
        axes.set_axis_off()
        return
    _axis(axes, "x", panel.x, width - 0.7)
    _axis(axes, "y", panel.y, panel.height - 0.5)


def _axis(axes: Axes, name: str, axis: Axis, inches: float) -> None:
    axes.set(**{f"{name}label": _wrapped(axis.label, inches)})
    if axis.log:
        axes.set(**{f"{name}scale": "log"})
    elif axis.integer:
        axes.locator_params(axis=name, integer=True)  # type: ignore[arg-type]
    count = len(axis.levels)
    if count and name == "y":
        axes.set_yticks(range(count), map(short, axis.levels))
        axes.set_ylim(count - 0.5, -0.5)
    elif count:
        names = [short(each, 16) for each in axis.levels]
        crowded = count * (max(map(len, names)) + 1) > LETTERS * inches
        slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
        axes.set_xticks(range(count), names, **slanted)
        axes.set_xlim(-0.5, count - 0.5)
    if axis.limits != (None, None):
        axes.set(**{f"{name}lim": axis.limits})


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, max(int(LETTERS * inches), 14), max_lines=3, placeholder="…")


def _legend(figure: Figure, chart: Chart, methods: Mapping[str, Look]) -> None:
    keys = []
    for layer in chart.named_layers():
        look, dots = layer.look(), layer.mark in ("dot", "ring")
        key = Line2D([], [], color=look.colour, label=short(layer.name, 40), lw=1.5 * layer.size)
        key.set(ls="" if dots else look.line, marker=look.marker * dots, ms=4.5 * layer.size)
        keys.append(key)
        if layer.mark == "ring":
            key.set(mfc="white")
    legend(figure, methods, keys)
