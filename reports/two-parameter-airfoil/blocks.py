"""Who solves the problem, and the source's two comparison designs."""

from functools import partial

from overview import hits

from surrobench.report.section import Plot

DESIGNS = {"too thin": {"m": 0.16, "T": 0.14}, "right thickness": {"m": 0.22, "T": 0.24}}


def blocks(studies):
    yield hits(studies["study"], 0.001)
    draw = studies["study"].problems["two-parameter-airfoil"].draw
    for name, design in DESIGNS.items():
        caption = "One of the source's two comparison designs."
        drawing = partial(lambda design, figure: draw(figure, design), design)
        yield Plot(name, name.capitalize(), caption, drawing, height=2.8, foreign=True)
