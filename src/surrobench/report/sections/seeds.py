"""The scores behind each ranking, one for every run."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from surrobench.analysis.standings import Standings, standings
from surrobench.report.chart import Axis, Chart, Layer, Panel, axis_of
from surrobench.report.names import direction, measure_of, subtitle
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.style import INK, looks
from surrobench.results.base import Contest, Results

PANELS = 6  # to a figure


def section(results: Results) -> Iterator[Block]:
    repeated = [each for each in standings(results) if _scores(each.contest)[0].shape[0] > 1]
    repeated = [each for each in repeated if each.medians]
    for problem, group in groupby(repeated, lambda each: each.contest.problem):
        yield chapter_of(problem)
        rankings = list(group)
        for k, start in enumerate(range(0, len(rankings), PANELS)):
            yield _plot(results, problem, rankings[start : start + PANELS], k)


def score_axis(results: Results, contest: Contest) -> Axis:
    """Logarithmic where ratios matter."""
    name = measure_of(results, contest)
    if contest.measure == "best":
        name = axis_of(results.stored.problem(contest.problem).objectives[0]).label
    return Axis(name, log=contest.floor is not None)


def _scores(contest: Contest) -> tuple[pd.DataFrame, str]:
    """By seed; or by fold, where cross-validation ran only once."""
    if len(contest.scores) > 1 or contest.folds is None:
        return contest.scores, "seed"
    return contest.folds.droplevel("seed"), "fold"


def _plot(results: Results, problem: str, rankings: list[Standings], k: int) -> Plot:
    contest, look = rankings[0].contest, looks(results)
    methods = {method: look[method] for each in rankings for method in each.medians}
    measure = measure_of(results, contest)
    if _scores(contest)[1] == "seed":
        title = "Every run's score"
        caption = (
            f"Each point is the {measure} of one run ({direction(contest)}), and the upright line "
            "is the method's median. Its runs differ only in their seed"
            f"{', which also picks their emulator' * contest.drawn}."
        )
    else:
        title = "Errors fold by fold"
        caption = (
            f"Each point is the {measure} on one fold, a part of the rows that was held out of the "
            "fit. The upright line is the method's overall score."
        )
    if any((_scores(k.contest)[0] < (k.contest.floor or -np.inf)).any(axis=None) for k in rankings):
        caption += " Values too small to count are drawn at the least that does."
    panels = [_panel(results, each) for each in rankings]
    chart = Chart(panels, methods, columns=2 if len(panels) > 1 else 1, named=True)
    more = f"-{k + 1}" * bool(k)
    return Plot(f"seeds-{problem}{more}", title + ", continued" * bool(k), caption, chart)


def _panel(results: Results, ranked: Standings) -> Panel:
    contest, methods = ranked.contest, list(ranked.medians)
    scores, repeat = _scores(contest)
    scores = scores[methods].clip(lower=contest.floor)
    run, row = np.indices(scores.shape).reshape(2, -1)
    dots = pd.DataFrame({
        "x": scores.to_numpy().ravel(), "y": row + 0.5 * ((run + 0.5) / len(scores) - 0.5),
        "method": scores.columns[row], "note": [f"{repeat} {k}" for k in scores.index[run]],
    })  # fmt: skip
    lost = np.isinf(dots["x"]).groupby(row).sum()
    names = [
        method + f" ({lost[i]} without a score)" * bool(lost[i]) for i, method in enumerate(methods)
    ]
    x, y = np.maximum(list(ranked.medians.values()), contest.floor or -np.inf), lost.index
    medians = {"x": x, "y": y - 0.38, "x2": x, "y2": y + 0.38, "method": methods}
    layers = [Layer("dot", dots), Layer("link", medians, colour=INK, size=1.2)]
    axes = score_axis(results, contest), Axis(levels=names)
    return Panel(layers, *axes, subtitle(contest), 0.8 + 0.27 * len(methods))
