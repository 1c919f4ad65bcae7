"""The verdict, and the ranking of each contest with its tests."""

from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.standings import Standings, standings, summary
from surrobench.metrics.median import median_interval
from surrobench.report import overview, race
from surrobench.report.digits import number
from surrobench.report.names import direction, measure_of, subtitle
from surrobench.report.section import Block, Chapter, chapter_of
from surrobench.report.table import Table
from surrobench.report.verdict import verdict, verdicts
from surrobench.results.base import Results

ACROSS = Chapter("All problems")
TESTS = {
    "paired": "Wilcoxon's signed-rank test, paired by seed",
    "unpaired": "Mann and Whitney's test, where the seeds differ",
    "folds": "Nadeau and Bengio's corrected t test, as the folds share their training rows",
}


def section(results: Results) -> Iterator[Block]:
    yield Chapter("Verdict")
    if many := overview.has_many_problems(results):
        yield from overview.findings(results)
        yield overview.table(results)
    else:
        yield from verdicts(results)
    yield ACROSS  # its place, before the problems
    for ranked in standings(results):
        yield chapter_of(ranked.contest.problem)
        if many:
            yield verdict(results, ranked)
        yield ranking_table(results, ranked)


def is_one_of_many(results: Results, ranked: Standings) -> bool:
    """Whether its problem has so many contests (outputs, designs, sizes) that each is cut short."""
    problem = ranked.contest.problem
    return sum(each.problem == problem for each in results.contests) > 3


def ranking_table(results: Results, ranked: Standings) -> Table:
    """Every method of the contest, those that were skipped too."""
    contest, gaps = ranked.contest, ranked.gaps
    frame = contest.among(summary(results)).set_index("method", drop=False)
    frame = frame.loc[list(dict.fromkeys([*ranked.medians, *frame.index]))]
    measure = measure_of(results, contest)
    repeated = len(contest.scores) > 1
    median = f"median {measure}" if repeated else f"score ({measure})"
    intervals = pd.DataFrame(
        [median_interval(contest.scores[m].dropna().to_numpy()) for m in ranked.medians],
        index=list(ranked.medians), columns=[median, "low", "high", "confidence"], dtype=float,
    )  # fmt: skip
    bounds = intervals.iloc[:, :3].clip(lower=contest.floor)
    columns = [frame[["rank", "method"]], bounds, frame["runs"]]
    caption = (
        f"The median over seeds ({direction(contest)}); low and high bound it with at least "
        f"{100 * min([0.95, *intervals['confidence']]):.0f} % confidence. A run that crashed or "
        "found no feasible design counts as infinitely bad."
    )
    if not repeated:
        columns[1:], caption = [bounds[median]], f"One run of each; {direction(contest)}."
    if contest.drawn and repeated and gaps:
        columns.append(contest.mean_ranks.rename("mean rank"))
        caption += " Each seed has its own emulator, so the mean rank within a seed sets the order."
    if contest.floor is not None and (bounds == contest.floor).any(axis=None):
        caption += f" Values below {number(contest.floor)} count, and are shown, as that."
    if tested := gaps and (repeated or contest.folds is not None):
        columns += [
            pd.Series({method: gap.p for method, gap in gaps.items()}, name="p"),
            pd.Series({method: gap.a12 for method, gap in gaps.items()}, name="A12"),
        ]
    if tested and ranked.race:
        caption += race.CAPTION
    elif tested:
        tests = [TESTS[test] for test in dict.fromkeys(gap.test for gap in gaps.values())]
        caption += (
            f" † marks a method significantly behind the first, p < 0.05 ({'; '.join(tests)}), "
            "after Holm's correction over all pairs. A12 is the chance that a score of the first "
            "beats a score of this method. Bold is best, italic worst."
        )
    if any(gap.depends_on_rivals for gap in gaps.values()):
        caption += (
            " Where a difference does not hold for the two methods alone, p is that of the pair."
        )
    if (frame["note"] != "").any():
        columns.append(frame["note"])
    return Table(
        f"ranking-{contest.name}",
        "Ranking" if len(contest.labels) == 1 else f"Ranking for {subtitle(contest)}",
        caption,
        pd.concat(columns, axis=1).reset_index(drop=True),
        better={median: "max" if contest.higher_is_better else "min"},
        marks={median: ["†" if m in gaps and gaps[m].shown > 0 else "" for m in frame.index]},
        alike=list(bounds) if repeated else (),
        folded=is_one_of_many(results, ranked),
    )
