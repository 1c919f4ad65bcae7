"""What a verdict must add to the scores: too few seeds, noise, crashed runs and failed calls."""

from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.standings import Standings
from surrobench.report.digits import count, percent
from surrobench.report.names import NAMED, listed
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults


def too_few_seeds(results: Results, ranked: Standings) -> str:
    contest = ranked.contest
    # Data that a seed does not change, such as a problem's own split, are scored once.
    own_splits = results.stored.manifest.problems[contest.problem].own_splits
    if len(contest.scores) == 1 and (
        own_splits or contest.among(results.runs)["seed"].nunique() > 1
    ):
        return "Each was scored once, on the same data, so the lead cannot be tested."
    seeds = count(ranked.contest.scores.count().min(), "seed")
    return (
        f"With {seeds} no test can reach significance: {len(ranked.medians)} methods need at least "
        f"{ranked.seeds_needed} seeds, and 20 are advisable."
    )


def how_scored(results: Results, ranked: Standings) -> Iterator[str]:
    """What sets these scores apart from those of a plain study."""
    facts = results.stored.manifest.problems[ranked.contest.problem]
    if past := facts.past:
        yield (
            f"Every run started from {count(len(next(iter(past.values()))), 'past result')}, "
            "free of charge. They count in its score, but not in its calls."
        )
    if facts.definition.noisy and isinstance(results, OptimisationResults):
        yield _noise(int(ranked.contest.among(results.runs)["repeats"].max()), ranked.is_scored)
    elif ranked.contest.measure == "best" and (optimum := facts.definition.optimum) is not None:
        yield f"A run beat the stated optimum, {optimum:g}, so regret is not used."


def _noise(repeats: int, scored: bool) -> str:
    if not (scored or repeats):
        return "The simulator has noise."
    if not repeats:
        return (
            "The simulator is noisy, and these runs are scored by their luckiest readings. Run the "
            "study again to score them on fresh repeats."
        )
    return (
        "The simulator has noise, so each run recommends by its estimates, with a margin on "
        f"constraints, and is scored on {count(repeats, 'fresh repeat')}, counted apart."
    )


def crashes_and_failures(
    results: Results, runs: pd.DataFrame, leader: str | None = None
) -> Iterator[str]:
    """Runs that crashed, found nothing or were skipped, and calls that failed."""
    ran = runs[runs["status"] != "skipped"]
    crashed = ran["status"] == "crashed"
    empty = ~crashed & ~ran.get("feasible", ~crashed)
    for lost, what in ((crashed, "crashed"), (empty, "found no feasible design")):
        if lost.any():
            who = _tally(lost, ran["method"])
            yield f"{lost.sum()} of {count(len(ran), 'run')} {what}, and rank last: {who}."
    told = [] if crashed.any() or ran.empty else ["No run crashed."]
    if "evaluations" in ran and len(ran):
        calls = ran.groupby("method")[["failures", "evaluations"]].sum()
        rate = (calls["failures"] / calls["evaluations"]).fillna(0)
        shown = dict.fromkeys([leader or rate.idxmin(), rate.idxmax()])
        rates = [f"{percent(rate[method])} for {method}" for method in shown]
        facts = (results.stored.manifest.problems[label] for label in ran["problem"].unique())
        called = " or ".join(sorted({"emulator" if each.drawn else "simulator" for each in facts}))
        told.append(
            f"{called.capitalize()} calls that failed: {', and at most '.join(rates)}."
            if rate.any()
            else f"No {called} call failed."
        )
    if told:
        yield " ".join(told)
    absent = (runs["status"] == "skipped").groupby([runs["problem"], runs["method"]])
    skipped = runs[absent.transform("all")].drop_duplicates("method")
    for reason, methods in list(skipped.groupby("reason", sort=False)["method"])[:NAMED]:
        yield f"Skipped, {listed(list(methods))}: {str(reason).rstrip('.')}."


def crash_counts(runs: pd.DataFrame) -> str:
    """Such as "3 of 10 for a"; empty if no run crashed."""
    ran = runs[runs["status"] != "skipped"]
    crashed = ran["status"] == "crashed"
    return _tally(crashed, ran["method"]) if crashed.any() else ""


def _tally(lost: pd.Series, methods: pd.Series) -> str:
    counts = lost.groupby(methods, sort=False).agg(["sum", "size"])
    hit = counts[counts["sum"] > 0]
    return listed([f"{n} of {total} for {method}" for method, n, total in hit.itertuples()])
