"""The designs that the page's explorer offers: a study's best, or the calls of one run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.types import Array
from surrobench.metrics.pareto import front_of
from surrobench.report.chart import Axis, axis_of, places
from surrobench.report.section import Block, Explorer, chapter_of
from surrobench.report.sections.designs import EMULATED, best_designs, picks
from surrobench.report.sections.progress import optimised
from surrobench.report.style import COLOURS, GREY, Look, ranked_looks
from surrobench.results.optimisation.quality import objectives
from surrobench.results.optimisation.results import OptimisationResults
from surrobench.tabular.columns import beside

if TYPE_CHECKING:  # it imports scikit-learn, which a study's report does without
    from surrobench.results.design import DesignResults

MOST = 500  # designs; more would slow the page, and hide each other
UNFOLDED = 3  # the most problems of a study whose explorers are open at first
KINDS = {
    "recommended": Look(COLOURS[1], "*", "-"),
    "on the front": Look(COLOURS[0], "o", "-"),
    "feasible": Look(GREY, "o", "-"),
    "infeasible": Look(COLOURS[3], "X", "-"),
}


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, _ in optimised(results):
        problem, fronts = results.problems[name], results.fronts[results.fronts["problem"] == name]
        if fronts.empty:
            continue
        yield chapter_of(name)
        best, losses = best_designs(problem, fronts), objectives(problem, fronts) * problem.signs
        if len(problem.objectives) > 1:
            rows = fronts.groupby("method").indices.values()
            kept = np.concatenate([own[front_of(losses[own])] for own in rows])
            caption = "The front that each method found over all its runs."
        else:
            kept, caption = np.arange(len(fronts)), "The best design of each run."
        caption += EMULATED * ranked.contest.drawn
        others = fronts.iloc[kept[np.argsort(losses[kept, 0], kind="stable")]]
        designs = pd.concat([best, others])
        designs = designs[~designs.duplicated(["method", "seed", *_names(problem.variables)])]
        designs = designs.set_axis(pd.RangeIndex(1, len(designs) + 1))
        designs[_names(problem.objectives)] = objectives(problem, designs)
        picked = picks(problem, best).index
        shown, cut = _thinned(designs, picked, best.index)
        frame = shown[["method", "seed", "evaluation", *_names(_quantities(problem))]].copy()
        frame.insert(0, "no.", shown.index, allow_duplicates=True)
        axes, pair = _axes(problem, shown, Axis("no."), shown.index)
        yield Explorer(
            f"chosen-designs-{name}",
            f'{caption} Those up to no. {len(best)} are in the table "Best designs".{cut}',
            frame, axes, pair, shown["method"], ranked_looks(results, ranked),
            _outlines(problem, shown), shown.index.get_loc(picked[len(picked) // 2]),
            folded=len(results.problems) > UNFOLDED,
        )  # fmt: skip


def of_run(results: "DesignResults", design: pd.Series) -> Explorer:
    problem, front, calls = results.problem, results.fronts, results.calls
    calls = calls[calls["failure"] == ""]
    kinds = np.where(calls["feasible"], "feasible", "infeasible")
    first = np.where(front.index == design.name, "recommended", "on the front")
    designs, kinds = pd.concat([front, calls], ignore_index=True), np.r_[first, kinds]
    designs = designs[~designs.duplicated(["evaluation", *_names(problem.variables)])]
    shown, cut = _thinned(designs, pd.Index([design.name]), front.index)
    status = pd.Series(kinds[shown.index], shown.index, name="status")
    frame = beside(shown[[*_names(_quantities(problem)), "evaluation"]], {"status": status})
    axes, pair = _axes(problem, shown, Axis("call"), shown["evaluation"])
    caption = (
        f"Every call{' at the dearest level' * bool(problem.fidelity)} that gave a result.{cut}"
    )
    caption += " Call 0 is a past result." * bool((shown["evaluation"] == 0).any())
    if results.history.noisy:
        caption += " The best designs have their estimates, and the others one reading."
    looks = {kind: look for kind, look in KINDS.items() if (status == kind).any()}
    outlines, row = _outlines(problem, shown), shown.index.get_loc(design.name)
    return Explorer("chosen-designs", caption, frame, axes, pair, status, looks, outlines, row)


def _names(quantities: Any) -> list[str]:
    return [each.name for each in quantities]


def _quantities(problem: Definition) -> list[Any]:
    others = [each for each in problem.outputs if not each.goal and not each.shape]
    return [*problem.objectives, *problem.variables, *others]


def _thinned(designs: pd.DataFrame, *preferred: pd.Index) -> tuple[pd.DataFrame, str]:
    """At most `MOST`, with what the caption must say. Each set in turn fills the room left."""
    kept = designs.index[:0]
    for rows in (*preferred, designs.index):
        rows = rows.intersection(designs.index).difference(kept)
        spread = np.linspace(0, len(rows) - 1, min(len(rows), MOST - len(kept)))
        kept = kept.union(rows[spread.round().astype(int)])
    cut = f" {len(kept)} of {len(designs):,} designs are here; evaluations.csv has all."
    return designs.loc[kept], cut * (len(kept) < len(designs))


def _axes(
    problem: Definition, designs: pd.DataFrame, numbered: Axis, numbers: Any
) -> tuple[list[tuple[Axis, Array]], tuple[int, int]]:
    """Each number that is not held constant; and the two objectives, or a variable and the one."""
    free = [each for each in _quantities(problem) if each.name not in problem.constants]
    axes = [(axis_of(each), places(each, designs[each.name])) for each in free]
    pair = (1, 2) if len(problem.objectives) > 1 else (2, 1)
    return [(numbered, np.asarray(numbers, float)), *axes], pair


def _outlines(problem: Definition, designs: pd.DataFrame) -> dict[int, Array]:
    """Of the feasible designs: another may have no shape."""
    if not (outline := problem.outline):
        return {}
    values = designs[_names(problem.variables)].to_dict("records")
    return {int(i): outline(values[i]) for i in np.flatnonzero(designs["feasible"])}
