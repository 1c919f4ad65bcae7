"""The verdict, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.standings import Standings, once, standings
from surrobench.report import race, rehearsal
from surrobench.report.cautions import crash_counts, crashes_and_failures, how_scored, too_few_seeds
from surrobench.report.digits import digits_for, number
from surrobench.report.names import listed, measure_of, title
from surrobench.report.overall import overall
from surrobench.report.rivals import calls_saved, gaps_to_rivals
from surrobench.report.section import Finding
from surrobench.results.accuracy import AccuracyResults
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults

FALSE_FRONT = 0.05  # a gap in hypervolume that is worth a sentence


@once
def verdicts(results: Results) -> list[Finding]:
    """Say in plain sentences what the results show, and how sure that is.

    Parameters
    ----------
    results : What `run` or `load` returned.

    Returns
    -------
    A `Finding` about all problems together, if there are several, then one for each contest in
    the order of `standings`. Each has a `subject` and `sentences`: the first is the conclusion, and
    the rest give the rivals, the calls saved, and any crashed runs and failed calls. For `fit`,
    there is one for each output, which says which surrogate to use.
    """
    if results.stored.manifest.kind == "design":
        from surrobench.report.advice import finding

        return [finding(results)]
    if isinstance(results, AccuracyResults) and results.is_fit:
        from surrobench.report.answer import answers

        return [*overall(results), *answers(results)]
    return [*overall(results), *(verdict(results, ranked) for ranked in standings(results))]


def verdict(results: Results, ranked: Standings, brief: bool = False) -> Finding:
    """Of one contest. A `brief` one does not go through the rivals."""
    return Finding(title(ranked.contest), tuple(_sentences(results, ranked, brief)))


def _sentences(results: Results, ranked: Standings, brief: bool) -> Iterator[str]:
    runs = ranked.contest.among(results.runs)
    facts = results.stored.manifest.problems[ranked.contest.problem]
    if facts.pilot:
        yield rehearsal.opening(results, ranked)
    if ranked.leader is None:
        yield "No run has ended yet." if results.unfinished else "Nothing was run."
    elif not ranked.is_scored:
        yield "No method leads: each has no result in half of its runs or more."
    else:
        yield _headline(results, ranked, runs)
        if ranked.contest not in results.contests:
            yield "Every median hypervolume is 0, so IGD+ decides."
        once_only = len(ranked.contest.scores) == 1
        if ranked.seeds_needed:
            yield too_few_seeds(results, ranked)
        if ranked.race:
            yield from race.sentences(ranked, brief)
        elif not brief and not (ranked.seeds_needed and once_only):
            yield from gaps_to_rivals(ranked, measure_of(results, ranked.contest))
        if isinstance(results, OptimisationResults):
            yield from calls_saved(results, ranked)
            yield from _false_front(runs)
    yield from how_scored(results, ranked)
    yield from crashes_and_failures(results, runs, ranked.leader)
    problem = ranked.contest.problem
    if ranked is next(s for s in standings(results) if s.contest.problem == problem):
        yield from facts.definition.notes
    if facts.pilot:
        yield rehearsal.how_to_go_on(results, ranked)


def _headline(results: Results, ranked: Standings, runs: pd.DataFrame) -> str:
    contest, leader = ranked.contest, str(ranked.leader)
    median, seeds = ranked.medians[leader], contest.scores[leader].count()
    value = number(median, digits_for(pd.Series(ranked.medians).to_numpy()))
    measure = f"{'median ' if seeds > 1 else ''}{measure_of(results, contest)}"
    level = [m for m, v in ranked.medians.items() if contest.loss(v) == contest.loss(median)]
    if contest.floor is not None and median < contest.floor:
        value = f"under {number(contest.floor)} (where all count as equal)"
    if not ranked.gaps:
        return f"Only {leader} ran: its {measure} is {value}."
    rivals = runs[runs["method"].isin(list(ranked.gaps)) & (runs["status"] != "skipped")]
    if (rivals["status"] == "crashed").all():
        return (
            f"Nothing to compare: every run of {listed(list(ranked.gaps))} crashed. Only {leader} "
            f"has a result: its {measure} is {value}."
        )
    if ranked.winner and ranked.race:
        told = f"{leader} is best: every rival was dropped from the race. Its {measure} is {value}"
    elif ranked.winner:
        told = f"{leader} is best: its {measure}, {value}, is significantly ahead of every rival's"
    elif contest.drawn:
        told = f"No clear winner: {leader} is first by mean rank. Its {measure} is {value}"
    elif any(_is_left_with_a_better_median(ranked, method) for method in ranked.race):
        told = f"No clear winner: {leader} lasted longest in the race. Its {measure} is {value}"
    elif len(level) > 1:
        told = f"No clear winner: {listed(level)} tie on {measure}, {value}"
    else:
        among = " of those left in the race" * contest.raced
        told = f"No clear winner: {leader} has the best {measure}{among}, {value}"
    if not (crashes := crash_counts(rivals)):
        return f"{told}."
    if ranked.winner:
        return f"With crashed runs ranked last ({crashes}), {told}."
    return f"{told}, with crashed runs ranked last ({crashes})."


def _is_left_with_a_better_median(ranked: Standings, method: str) -> bool:
    """In a report on some of the methods, another one may have ended its race."""
    own, first = (ranked.contest.loss(ranked.medians[m]) for m in (method, str(ranked.leader)))
    return bool(own < first) and not ranked.race[method].dropped


def _false_front(runs: pd.DataFrame) -> Iterator[str]:
    """Of the method whose surrogate flatters it most, if that matters."""
    if "false_front_gap" not in runs:
        return
    columns = ["claimed_hypervolume", "checked_hypervolume", "false_front_gap"]
    claims = runs.groupby("method")[columns].median().nlargest(1, "false_front_gap")
    for method, claimed, true, gap in claims.itertuples():
        if gap > FALSE_FRONT:
            yield (
                f"The last front that {method} predicted was false: it claimed a median "
                f"hypervolume of {number(claimed)}, and those designs truly have {number(true)}."
            )
