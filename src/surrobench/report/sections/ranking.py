"""The verdict, and the ranking of each contest with its tests."""

from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.standings import Standings, standings, summary
from surrobench.metrics.median import median_interval
from surrobench.report.digits import count, number
from surrobench.report.names import direction, measure_of, title
from surrobench.report.section import Block, Chapter, Text, chapter_of
from surrobench.report.table import Table
from surrobench.report.verdict import verdicts
from surrobench.study.results import Results

ACROSS = Chapter("All problems")
TESTS = {
    "paired": "Wilcoxon's signed-rank test, paired by seed",
    "unpaired": "Mann and Whitney's test, where the seeds differ",
    "folds": "Nadeau and Bengio's corrected t test, as the folds share their training rows",
}


def section(results: Results) -> Iterator[Block]:
    yield Chapter("Verdict")
    yield from verdicts(results)
    yield ACROSS  # its place, before the problems
    for problem, facts in results.stored.manifest["problems"].items():
        yield chapter_of(problem)
        if past := facts.get("past"):
            yield Text(
                f"Every run started from {count(len(next(iter(past.values()))), 'past result')}, "
                "free of charge. They count in its score, but not in its calls.",
                "note",
            )
    judged = standings(results)
    problems = [ranked.contest.labels["problem"] for ranked in judged]
    for problem, ranked in zip(problems, judged, strict=True):
        yield chapter_of(problem)
        yield ranking_table(results, ranked, folded=problems.count(problem) > 3)


def ranking_table(results: Results, ranked: Standings, folded: bool = False) -> Table:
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
    if contest.floor is not None and (bounds == contest.floor).any(axis=None):
        caption += f" Values below {number(contest.floor)} count, and are shown, as that."
    if gaps and (repeated or contest.folds is not None):
        tests = [TESTS[test] for test in dict.fromkeys(gap.test for gap in gaps.values())]
        columns += [
            pd.Series({method: gap.p for method, gap in gaps.items()}, name="p"),
            pd.Series({method: gap.a12 for method, gap in gaps.items()}, name="A12"),
        ]
        caption += (
            f" † marks a method significantly behind the first, p < 0.05 ({'; '.join(tests)}), "
            "after Holm's correction over all pairs. A12 is the chance that a score of the first "
            "beats a score of this method. Bold is best, italic worst."
        )
    if (frame["note"] != "").any():
        columns.append(frame["note"])
    return Table(
        f"ranking-{contest.name}",
        "Ranking" if len(contest.labels) == 1 else f"Ranking on {title(contest)}",
        caption,
        pd.concat(columns, axis=1).reset_index(drop=True),
        better={median: "max" if contest.higher_is_better else "min"},
        marks={median: ["†" if m in gaps and gaps[m].shown > 0 else "" for m in frame.index]},
        alike=list(bounds) if repeated else (),
        folded=folded,
    )
