"""What the page's scripts are given: each figure as JSON, and Vega, which draws them."""

import csv
import io
import math
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.report.chart import Axis, Chart, Layer
from surrobench.report.digits import digits_for
from surrobench.report.section import Explorer
from surrobench.report.style import BANDED, DRAWN, FAINT, INK
from surrobench.tabular.export import file_name, to_csv

THEMED = {INK: "var(--ink)", FAINT: "var(--faint)"}
NUMBERS = ("x", "y", "x2", "y2", "low", "high", "shade")
OUTLINE_POINTS, OUTLINE_GRID = 120, 2000  # a shape's points are whole numbers up to the second


@cache
def vega() -> str:
    """The library as one script. Bundling takes seconds, so it is kept beside the font cache."""
    from joblib import Memory
    from matplotlib import get_cachedir

    kept = Memory(Path(get_cachedir(), "surrobench"), verbose=0).cache(_bundle)
    return str(kept(version("vl-convert-python")))


def _bundle(release: str) -> str:
    """`release` is only the key under which it is kept."""
    import vl_convert

    return vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default


def chart_data(chart: Chart) -> dict[str, Any]:
    panels = [
        {"title": each.title, "height": each.height, "method": each.method}
        | {"x": each.x and _axis(each.x), "y": each.y and _axis(each.y)}
        | {"layers": [_layer(layer) for layer in each.layers if len(layer.frame)]}
        for each in chart.panels
    ]
    return {
        "kind": "chart", "panels": panels, "methods": list(chart.methods), "named": chart.named,
        "columns": chart.columns, "shared": chart.shared, "drawn": DRAWN, "banded": BANDED,
    }  # fmt: skip


def explorer_data(explorer: Explorer) -> dict[str, Any]:
    looks = explorer.looks.items()
    return {
        "kind": "explorer",
        "columns": [_axis(axis) | {"values": _numbers(values)} for axis, values in explorer.axes],
        "pair": explorer.pair,
        "first": explorer.first,
        "heading": explorer.kinds.name,
        "kinds": list(map(list(explorer.looks).index, explorer.kinds)),
        "looks": [{"name": name} | look._asdict() for name, look in looks],
        "outlines": _outlines(explorer.outlines),
        "file": f"{file_name(explorer.name)}.csv",
        "csv": _csv_rows(to_csv(explorer.frame)),
    }


def _axis(axis: Axis) -> dict[str, Any]:
    return asdict(axis) | {"limits": [k if k is None else float(k) for k in axis.limits]}


def _layer(layer: Layer) -> dict[str, Any]:
    """A series for each method and group, with its columns as lists."""
    frame = layer.frame
    columns = {key: _numbers(frame[key]) for key in NUMBERS if key in frame}
    columns |= {key: list(frame[key]) for key in ("text", "note") if key in frame}
    series = [
        {"method": method} | {key: [values[i] for i in rows] for key, values in columns.items()}
        for (method, _), rows in frame.groupby(["method", "group"], sort=False).indices.items()
    ]
    look = {key: getattr(layer, key) for key in ("mark", "name", "marker", "line", "size")}
    return look | {"colour": THEMED.get(layer.colour, layer.colour), "series": series}


def _numbers(column: Any) -> list[float | None]:
    """With no more digits than a figure can use. JSON has no NaN or infinity."""
    values = np.asarray(column, dtype=float)
    digits = digits_for(values, 6)
    return [
        (int(v) if v.is_integer() and abs(v) < 1e15 else float(f"{v:.{digits}g}"))
        if math.isfinite(v) else None
        for v in values.tolist()
    ]  # fmt: skip


def _outlines(outlines: dict[int, np.ndarray]) -> dict[int, list[int]]:
    """All to one scale, each as x, y, x, y… with y downwards."""
    outlines = {i: each[np.isfinite(each).all(axis=1)] for i, each in outlines.items()}
    if not len(points := np.vstack([np.empty((0, 2)), *outlines.values()])):
        return {}
    corner = points[:, 0].min(), points[:, 1].max()
    scale = np.array([1, -1]) * OUTLINE_GRID / (np.ptp(points, axis=0).max() or 1)
    kept = {i: each[:: 1 + len(each) // OUTLINE_POINTS] for i, each in outlines.items()}
    return {i: np.rint((k - corner) * scale).astype(int).ravel().tolist() for i, k in kept.items()}


def _csv_rows(text: str) -> list[str]:
    """The heading and then each row, which may itself hold line breaks."""
    lines = list(io.StringIO(text, newline=""))
    reader = csv.reader(lines)
    ends = [0, *(reader.line_num for _ in reader)]
    return ["".join(lines[start:end]) for start, end in pairwise(ends)]
