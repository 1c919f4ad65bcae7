"""One verdict and one table in place of many, for a study of many problems."""

import math
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.across import mean_ranks
from surrobench.analysis.standings import Standings, standings
from surrobench.report.cautions import crashes_and_failures, how_scored, too_few_seeds
from surrobench.report.digits import number
from surrobench.report.names import NAMED, listed, measure_of
from surrobench.report.overall import overall
from surrobench.report.section import Finding
from surrobench.report.table import Table
from surrobench.results.base import Results

MANY = 8  # problems that each get a verdict of their own at the top


def has_many_problems(results: Results) -> bool:
    return len(results.stored.manifest.problems) > MANY


def findings(results: Results) -> list[Finding]:
    return [*overall(results), Finding("Problem by problem", tuple(_sentences(results)))]


def _sentences(results: Results) -> Iterator[str]:
    every, problems = standings(results), results.stored.manifest.problems
    whole = f"{len(every)} {'problems' if len(every) == len(problems) else 'rankings'}"
    wins = Counter(ranked.winner for ranked in every if ranked.winner)
    who = listed([f"{method} on {n}" for method, n in wins.most_common()])
    some = f"{wins.total() or 'none'} of the {whole}"
    yield f"There is a clear winner on {some}{f': {who}' * bool(wins)}."
    if found := mean_ranks(results):
        ranks = [f"{method} {number(rank)}" for method, rank in found.ranks.mean().items()]
        yield f"Mean ranks: {listed(ranks, 12)}."
    if any(each.pilot for each in problems.values()):
        yield "This is a rehearsal on emulators of a few true calls."
    cautions = Counter(each for ranked in every for each in _cautions(results, ranked))
    for sentence, n in cautions.most_common(NAMED):
        yield sentence if n == len(every) else f"On {n} of them: {sentence}"
    yield from crashes_and_failures(results, results.runs)
    yield "Each problem's own verdict and notes open its chapter of the report."


def _cautions(results: Results, ranked: Standings) -> Iterator[str]:
    if ranked.seeds_needed:
        yield too_few_seeds(results, ranked)
    yield from how_scored(results, ranked)


def table(results: Results) -> Table:
    rows = []
    for ranked in standings(results):
        contest, leads = ranked.contest, ranked.is_scored
        median = ranked.medians.get(ranked.leader or "", math.nan)
        close = [method for method, gap in ranked.gaps.items() if gap.shown <= 0]
        rows.append(
            contest.labels
            | {"first": ranked.leader if leads else None, "measure": measure_of(results, contest)}
            | {"median": max(median, contest.floor or -math.inf) if leads else math.nan}
            | {"not significantly behind": listed(close, NAMED) if close and leads else None}
        )
    return Table(
        "overview",
        "The first method on each problem",
        "Its median over seeds, and the rivals that cannot be told from it. Where there are none, "
        "it is the clear winner or ran alone. A median too small to matter is shown as the value "
        "under which all count as equal.",
        pd.DataFrame(rows),
    )
