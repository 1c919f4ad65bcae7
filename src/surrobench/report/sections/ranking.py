"""The methods of each contest, in order."""

from collections.abc import Iterator

from surrobench.report.section import Block, chapter_of
from surrobench.report.table import Table
from surrobench.study.results import Results


def section(results: Results) -> Iterator[Block]:
    summary = results.summary()
    for contest in results.contests:
        yield chapter_of(contest.labels["problem"])
        frame = contest.among(summary)[["rank", "method", "median", "low", "high", "note"]]
        yield Table(f"ranking-{contest.name}", f"Ranking on {contest.name}", contest.measure, frame)
