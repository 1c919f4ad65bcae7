"""The verdict, in plain sentences."""

import math
from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.across import MeanRanks, mean_ranks
from surrobench.analysis.saving import baseline_of, savings
from surrobench.analysis.standings import Standings, once, standings
from surrobench.core.fidelity import in_cost
from surrobench.report import race, rehearsal
from surrobench.report.digits import count, digits_for, number, percent
from surrobench.report.names import listed, measure_of, title
from surrobench.report.section import Finding
from surrobench.results.accuracy import AccuracyResults
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults

NAMED = 3  # rivals that get a sentence each; the ranking has the rest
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


def overall(results: Results) -> Iterator[Finding]:
    if results.unfinished:
        yield unfinished(results)
    if left_out := results.stored.manifest.study.get("left_out"):
        yield Finding("Some of the methods", (
            f"This report leaves out {listed(left_out)}.",
            "The rest are scored and tested as if only they had run. If they were picked for their "
            "results, a significant difference is less sure than it says.",
        ))  # fmt: skip
    if (found := mean_ranks(results)) is None:
        return
    mean = found.ranks.mean()
    best = list(mean.index[mean == mean.min()])
    crashes = _crashes(results.runs[results.runs["method"].isin(mean.index)])
    sentences = [
        f"Of the {len(mean)} methods that ran on all {len(found.ranks)} problems, {listed(best)} "
        f"{'has' if len(best) == 1 else 'share'} the best mean rank, {number(mean.min())}"
        + f", with crashed runs ranked last ({crashes})" * bool(crashes)
        + ".",
        *_overall_tests(found, best),
    ]
    if found.left_out:
        sentences.append(f"Not counted, for missing some problem: {listed(found.left_out)}.")
    yield Finding("All problems", tuple(sentences))


def unfinished(results: Results) -> Finding:
    planned = sum(not run.skip for run in results.stored.manifest.runs)
    return Finding("Unfinished", (
        f"This study is unfinished: {planned - results.unfinished:,} of {count(planned, 'run')} "
        "have ended.",
        "Only those are scored, and the others are listed as skipped. Quick runs end first, and a "
        "lead that is looked for again and again will be found by chance, so no verdict is final.",
        "The same command goes on.",
    ))  # fmt: skip


def _overall_tests(found: MeanRanks, best: list[str]) -> Iterator[str]:
    problems, methods = found.ranks.shape
    if problems < found.needed:
        yield (
            f"With {problems} problems there can be no overall winner: {methods} methods need at "
            f"least {found.needed} problems for any test across them to succeed, even if one led "
            "on all. Go by the verdict on each."
        )
    elif found.winner:
        who = "That" if [found.winner] == best else f"Pair by pair, {found.winner}'s record"
        yield f"{who} is significantly better than every other method's."
        if found.seeds < found.needed:
            yield (
                f"With {count(found.seeds, 'seed')} in common, that takes the problems to be "
                f"unrelated. If they are variants of one, run at least {found.needed} seeds."
            )
    elif rest := [m for m in found.beats if m not in best and not found.beats.loc[best, m].all()]:
        yield f"That is not significantly better than {listed(rest)}."


def _sentences(results: Results, ranked: Standings, brief: bool) -> Iterator[str]:
    runs = ranked.contest.among(results.runs)
    facts = results.stored.manifest.problems[ranked.contest.labels["problem"]]
    if facts.pilot:
        yield rehearsal.opening(results, ranked)
    if ranked.leader is None:
        yield "No run has ended yet." if results.unfinished else "Nothing was run."
    elif not _is_scored(ranked):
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
            yield from _rivals(ranked, measure_of(results, ranked.contest))
        if isinstance(results, OptimisationResults):
            yield from _saving(results, ranked)
            yield from _false_front(runs)
    yield from conditions(results, ranked)
    yield from mishaps(runs, ranked.leader)
    problem = ranked.contest.labels["problem"]
    if ranked is next(s for s in standings(results) if s.contest.labels["problem"] == problem):
        yield from facts.definition.notes
    if facts.pilot:
        yield rehearsal.how_to_go_on(results, ranked)


def conditions(results: Results, ranked: Standings) -> Iterator[str]:
    """What sets these scores apart from those of a plain study."""
    facts = results.stored.manifest.problems[ranked.contest.labels["problem"]]
    if past := facts.past:
        yield (
            f"Every run started from {count(len(next(iter(past.values()))), 'past result')}, "
            "free of charge. They count in its score, but not in its calls."
        )
    if facts.definition.noisy and isinstance(results, OptimisationResults):
        yield _noise(int(ranked.contest.among(results.runs)["repeats"].max()), _is_scored(ranked))
    elif ranked.contest.measure == "best" and (optimum := facts.definition.optimum) is not None:
        yield f"A run beat the stated optimum, {optimum:g}, so regret is not used."


def _is_scored(ranked: Standings) -> bool:
    return ranked.leader is not None and math.isfinite(ranked.medians[ranked.leader])


def _noise(repeats: int, scored: bool) -> str:
    if scored and not repeats:
        return (
            "The simulator is noisy, and these runs are scored by their luckiest readings. Run the "
            "study again to score them on fresh repeats."
        )
    return (
        "The simulator has noise, so each run recommends by its estimates, with a margin on "
        f"constraints, and is scored on {count(repeats, 'fresh repeat')}, counted apart."
    )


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
    elif len(level) > 1:
        told = f"No clear winner: {listed(level)} tie on {measure}, {value}"
    else:
        among = " of those left in the race" * contest.raced
        told = f"No clear winner: {leader} has the best {measure}{among}, {value}"
    if not (crashes := _crashes(rivals)):
        return f"{told}."
    if ranked.winner:
        return f"With crashed runs ranked last ({crashes}), {told}."
    return f"{told}, with crashed runs ranked last ({crashes})."


def _crashes(runs: pd.DataFrame) -> str:
    """Such as "3 of 10 for a"; empty if no run crashed."""
    ran = runs[runs["status"] != "skipped"]
    crashed = ran["status"] == "crashed"
    return _tally(crashed, ran["method"]) if crashed.any() else ""


def too_few_seeds(results: Results, ranked: Standings) -> str:
    contest = ranked.contest
    # Data that a seed does not change, such as a problem's own split, are scored once.
    own_splits = results.stored.manifest.problems[contest.labels["problem"]].own_splits
    if len(contest.scores) == 1 and (
        own_splits or contest.among(results.runs)["seed"].nunique() > 1
    ):
        return "Each was scored once, on the same data, so the lead cannot be tested."
    seeds = count(ranked.contest.scores.count().min(), "seed")
    return (
        f"With {seeds} no test can reach significance: {len(ranked.medians)} methods need at least "
        f"{ranked.seeds_needed} seeds, and 20 are advisable."
    )


def _rivals(ranked: Standings, measure: str) -> Iterator[str]:
    leader, gaps = str(ranked.leader), ranked.gaps
    close = [method for method, gap in gaps.items() if gap.shown == 0]
    if close:
        yield f"Cannot be told from {leader}, which does not make them equal: {listed(close)}."
    for method in close[:NAMED]:
        gap = gaps[method]
        if gap.depends_on_rivals:
            yield (
                f"The gap to {method} depends on the other methods: it does not hold when these "
                "two are scored alone."
            )
            continue
        alone = (gap.low > 0 or gap.high < 0) and len(gaps) > 1 and not ranked.seeds_needed
        yield (
            _gap(ranked, method, measure)
            + bool(alone)
            * f" That interval is for this pair alone: among {len(gaps) + 1} methods, luck can "
            "give some pair such a gap."
        )
    for method in (method for method, gap in gaps.items() if gap.shown < 0):
        yield f"{method} has a worse median, yet is significantly better run for run."
    if behind := [method for method, gap in gaps.items() if gap.shown > 0]:
        if ranked.winner and ranked.medians[leader] < (ranked.contest.floor or -math.inf):
            # A ratio would be one to the floor.
            yield f"Next is {behind[0]}, with {number(ranked.medians[behind[0]])}."
        elif ranked.winner:
            yield _gap(ranked, behind[0], measure)
        else:
            yield f"{leader} is significantly better than {listed(behind)}."
    if any(gap.test == "unpaired" for gap in gaps.values()):
        yield "Some methods ran on other seeds than the leader, and are compared unpaired."


def _gap(ranked: Standings, method: str, measure: str) -> str:
    contest, gap = ranked.contest, ranked.gaps[method]
    if not math.isfinite(gap.size):
        return f"The gap to {method} cannot be measured: too many runs have no result."
    how = {"paired": "Seed for seed", "unpaired": "Over their own seeds", "folds": "Fold for fold"}
    if gap.size == gap.low == gap.high == 0:
        return f"{how[gap.test]}, {method} is level with the leader."
    leader, floor = str(ranked.leader), contest.floor
    first, own = (max(ranked.medians[m], floor or -math.inf) for m in (leader, method))
    digits = digits_for(pd.Series(ranked.medians).to_numpy())
    both = f"({number(own, digits)} against {number(first, digits)})"
    median, floored = f"{'median ' * (len(contest.scores) > 1)}{measure}", ""
    if floor is not None:
        size, low, high = (number(10**each) for each in (gap.size, gap.low, gap.high))
        in_table = f"{method} has {number(own / first)} times the leader's {median} {both}"
        paired = f"the typical ratio is {size}"
        if (contest.scores[[leader, method]] < floor).any(axis=None):
            floored = f", when any {measure} under {number(floor)} is counted as that"
    else:
        size, low, high = (number(each, 2) for each in (gap.size, gap.low, gap.high))
        in_table = f"{method} trails by {number(abs(own - first), 2)} in {median} {both}"
        paired = f"the typical gap is {size}"
    interval = f"({100 * min(gap.confidence, 0.95):.0f} % interval {low} to {high}){floored}"
    if contest.drawn or not math.isfinite(own):  # then the medians do not set the order
        return f"{how[gap.test]}, from {leader} to {method} {paired} in {measure} {interval}."
    return f"{in_table}. {how[gap.test]}, {paired} {interval}."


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


def _saving(results: OptimisationResults, ranked: Standings) -> Iterator[str]:
    baseline, leader = baseline_of(results, ranked), str(ranked.leader)
    if baseline is None or not ranked.gaps or ranked.contest.drawn:  # draws share no target
        return
    if baseline == leader:
        yield f"No method ends ahead of the baseline, {baseline}, so no saving of calls is claimed."
    elif (saved := savings(results, ranked).get(leader)) is None:
        past = results.stored.manifest.problems[ranked.contest.labels["problem"]].past
        why = "add nothing to the past results" if past else "score nothing"
        yield f"No saving of calls can be measured: half the runs of {baseline} {why}."
    elif math.isinf(saved.calls):
        yield f"{leader} saves no calls: most of its runs never match a typical one of {baseline}."
    else:
        reach = (
            f"half of the runs of {leader} reach {measure_of(results, ranked.contest)} "
            f"{number(saved.target)} by call {saved.calls:.0f}, and half of the baseline's by call "
            f"{saved.baseline_calls:.0f}"
        )
        low = percent(saved.low) if math.isfinite(saved.low) else "no saving"
        interval = f"95 % interval {low} to {percent(saved.high)}"
        fewer, unsure = int(saved.baseline_calls - saved.calls), "no saving of calls is shown"
        if min(saved.runs, ranked.contest.scores[baseline].count()) < 6:
            yield f"Against {baseline}, {unsure}: {reach}, but the seeds are too few to rely on it."
        elif not (saved.low > 0 or saved.high < 0):
            yield f"Against {baseline}, {unsure}: {reach}, but that may be luck ({interval})."
        else:
            calls = count(abs(fewer), "call" if fewer >= 0 else "more call")
            yield (
                f"Against {baseline}, {leader} {'saves' if fewer >= 0 else 'spends'} {calls} (a "
                f"saving of {percent(saved.share)}, {interval}): {reach}."
            )
            if fewer > 0 and ranked.gaps[baseline].shown <= 0:
                yield f"That may be chance, as {leader} is not significantly ahead of {baseline}."
        if (problem := results.problems[ranked.contest.labels["problem"]]).levels:
            yield in_cost(problem)


def mishaps(runs: pd.DataFrame, leader: str | None = None) -> Iterator[str]:
    """Runs that crashed, found nothing or were skipped, and calls that failed."""
    ran = runs[runs["status"] != "skipped"]
    crashed = ran["status"] == "crashed"
    empty = ~crashed & ~ran.get("feasible", ~crashed)
    for lost, what in ((crashed, "crashed"), (empty, "found no feasible design")):
        if lost.any():
            who = _tally(lost, ran["method"])
            yield f"{lost.sum()} of {count(len(ran), 'run')} {what}, and rank last: {who}."
    calm = [] if crashed.any() or ran.empty else ["No run crashed."]
    if "evaluations" in ran and len(ran):
        calls = ran.groupby("method")[["failures", "evaluations"]].sum()
        rate = (calls["failures"] / calls["evaluations"]).fillna(0)
        shown = dict.fromkeys([leader or rate.idxmin(), rate.idxmax()])
        rates = [f"{percent(rate[method])} for {method}" for method in shown]
        calm.append(
            f"Simulator calls that failed: {', and at most '.join(rates)}."
            if rate.any()
            else "No simulator call failed."
        )
    if calm:
        yield " ".join(calm)
    absent = (runs["status"] == "skipped").groupby([runs["problem"], runs["method"]])
    skipped = runs[absent.transform("all")].drop_duplicates("method")
    for reason, methods in list(skipped.groupby("reason", sort=False)["method"])[:NAMED]:
        yield f"Skipped, {listed(list(methods))}: {str(reason).rstrip('.')}."


def _tally(lost: pd.Series, methods: pd.Series) -> str:
    counts = lost.groupby(methods, sort=False).agg(["sum", "size"])
    hit = counts[counts["sum"] > 0]
    return listed([f"{n} of {total} for {method}" for method, n, total in hit.itertuples()])
