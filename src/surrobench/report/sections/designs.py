"""The best designs of all runs, in the user's units."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.text import one_line
from surrobench.core.types import Array, Design
from surrobench.metrics.pareto import front_of
from surrobench.problems.aerofoil.cut_outline import CutOutline
from surrobench.report.names import settings
from surrobench.report.section import Block, Download, Plot, Text, chapter_of
from surrobench.report.sections.progress import optimised
from surrobench.report.table import Table
from surrobench.results.optimisation.quality import objectives
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICKS = 5
EMULATED = (
    " Their outputs are emulated, and the best come from the seeds with optimistic emulators:"
    " simulate a design before you rely on it."
)
_OUTLINES = "The outlines of these designs, as points in Selig format."
_SCORED = (
    ' A "shape" file is the whole shape. A "scored" file is the section that gave these numbers,'
    " cut at the trailing edge: give that one to XFOIL."
)


def best_designs(problem: Definition, fronts: pd.DataFrame) -> pd.DataFrame:
    """The front of all runs, or with one objective each method's best; numbered from 1."""
    losses = objectives(problem, fronts) * problem.signs
    several = len(problem.objectives) > 1
    rows = front_of(losses) if several else np.arange(len(fronts))
    best = fronts.iloc[rows[np.argsort(losses[rows, 0], kind="stable")]]
    best = best if several else best.drop_duplicates("method")
    return best.set_axis(pd.RangeIndex(1, len(best) + 1))


def picks(problem: Definition, best: pd.DataFrame) -> pd.DataFrame:
    """The best design, or a few that are spread along the front, its ends among them."""
    if len(problem.objectives) == 1:
        return best.iloc[:1]
    values = objectives(problem, best)
    steps = np.diff(
        values / np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1), axis=0
    )
    along = np.r_[0, np.cumsum(np.linalg.norm(steps, axis=1))]
    wanted = np.linspace(0, along[-1], PICKS)
    return best.iloc[np.unique(np.abs(along - wanted[:, None]).argmin(axis=1))]


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, _ in optimised(results):
        fronts = results.fronts[results.fronts["problem"] == name]
        if fronts.empty:
            continue
        yield chapter_of(name)
        problem = results.problems[name]
        best = best_designs(problem, fronts)
        picked = picks(problem, best)
        yield _table(name, problem, best, picked, ranked.contest.drawn)
        designs = picked[[each.name for each in problem.variables]].to_dict("index")
        if outline := problem.outline:
            yield Text(_OUTLINES + _SCORED * isinstance(outline, CutOutline))
            for number, design in designs.items():
                title = f"Design {number} of {name}"
                yield selig_file(f"shape-{name}-{number}", title, outline(design))
                if isinstance(outline, CutOutline):
                    scored = outline.scored(design)
                    yield selig_file(f"scored-{name}-{number}", f"{title}, as scored", scored)
        if problem.draw:
            number = list(designs)[len(designs) // 2]
            yield Plot(
                f"design-{name}",
                f"Design no. {number}",
                "As the problem itself draws it.",
                partial(draw_design, problem, designs[number]),
                foreign=True,
            )


def selig_file(stem: str, title: str, points: Array) -> Download:
    lines = [one_line(title), *(f"{x:.7f} {y:10.7f}" for x, y in points), ""]
    return Download(stem, "dat", "\n".join(lines))


def draw_design(problem: Definition, design: Design, figure: "Figure") -> None:
    assert problem.draw
    problem.draw(figure, design)


def _table(
    name: str, problem: Definition, best: pd.DataFrame, picked: pd.DataFrame, emulated: bool
) -> Table:
    others = [each for each in problem.outputs if not each.goal and not each.shape]
    shown: list[Any] = [*problem.objectives, *problem.space.variables, *others]
    frame = best[["method", "seed", "evaluation", *(each.name for each in shown)]].copy()
    frame[[each.name for each in problem.objectives]] = objectives(problem, best)
    frame.insert(0, "no.", best.index, allow_duplicates=True)
    several = len(problem.objectives) > 1
    caption = (
        "Feasible designs along the front of all runs."
        if several
        else "Each method's best feasible design over all its seeds, so better than is typical."
    )
    caption += EMULATED * emulated
    if units := [f"{each.name} in {each.unit}" for each in shown if each.unit]:
        caption += f" Units: {', '.join(units)}."
    if problem.constants:
        caption += f" Held: {settings(problem.constants)}."
    if (best["evaluation"] == 0).any():
        caption += " Evaluation 0 is a past result."
    return Table(
        f"designs-{name}", "Best designs", caption, frame, digits=4,
        typeset=list(picked.index - 1) if several else None,
    )  # fmt: skip
