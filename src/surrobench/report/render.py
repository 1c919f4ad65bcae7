"""Draw a plot once, and write it as SVG and PDF, leaving matplotlib's settings as they were."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import vl_convert
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from surrobench.report import paper
from surrobench.report.chart import Chart
from surrobench.report.digits import number
from surrobench.report.section import WIDTH, Plot
from surrobench.report.style import COLOURS, FAINT, GREY, INK

STYLE: dict[Any, Any] = {
    "font.size": 9, "axes.titlesize": 9.5, "text.color": INK, "axes.labelcolor": INK,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": GREY, "axes.spines.top": False, "axes.spines.right": False,
    "axes.grid": True, "axes.axisbelow": True, "grid.color": FAINT, "grid.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=COLOURS), "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # finding a place for each title would take a third of the time
    "xtick.color": GREY, "ytick.color": GREY, "xtick.labelcolor": INK, "ytick.labelcolor": INK,
    "lines.linewidth": 1.5, "lines.markersize": 4.5, "legend.frameon": False,
    "svg.fonttype": "none", "svg.hashsalt": "surrobench", "savefig.dpi": 150,
}  # fmt: skip
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
RESOURCES = re.compile(rb"(?m)(?:^ +/[a-z]+\d+ \d+ 0 R\n)+")  # a PDF gets them in any order

vl_convert.register_font_directory(str(Path(mpl.get_data_path(), "fonts", "ttf")))


def render(plot: Plot) -> tuple[bytes, bytes]:
    """(SVG, PDF). Neither holds a date, so that the same results give the same files."""
    settings: dict[Any, Any] = {
        key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"
    }
    settings |= STYLE | {"text.parse_math": plot.foreign}
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # a browser has more
        figure = Figure(figsize=(WIDTH, plot.height), layout="constrained")
        if isinstance(plot.draw, Chart):
            paper.draw(plot.draw, figure)
        else:
            plot.draw(figure)
        for axes in figure.axes:
            _plain_ticks(axes.xaxis)
            _plain_ticks(axes.yaxis)
        if engine := figure.get_layout_engine():  # or else saving would draw it twice
            engine.execute(figure)
            figure.set_layout_engine(None)
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    svg = NOT_IN_XML.sub(" ", drawing.getvalue())
    return svg.encode(), _pdf(svg)


def _pdf(svg: str) -> bytes:
    """With TrueType fonts, as publishers ask. matplotlib takes four times as long to embed them."""
    pdf = vl_convert.svg_to_pdf(svg.replace('pt"', '"', 2))  # it makes a point of each pixel
    return RESOURCES.sub(lambda lines: b"".join(sorted(lines[0].splitlines(True))), pdf)


def _plain_ticks(axis: Axis) -> None:
    """Log scales label their ticks in mathtext, which is turned off, and slow."""
    if axis.get_scale() not in ("log", "symlog"):
        return
    if axis.get_scale() == "log" and isinstance(axis.get_major_locator(), LogLocator):
        low, high = sorted(axis.get_view_interval())
        if high < 300 * low:  # too few powers of ten to read values from
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 6 * low else "all"))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 4)))
    axis.set_minor_locator(NullLocator())
