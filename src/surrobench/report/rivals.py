"""What the verdict says of the leader's rivals: their gaps, and the calls saved against one."""

import math
from collections.abc import Iterator

import pandas as pd

from surrobench.analysis.saving import baseline_of, savings
from surrobench.analysis.standings import Standings
from surrobench.core.fidelity import in_cost
from surrobench.report.digits import count, digits_for, number, percent
from surrobench.report.names import NAMED, listed, measure_of
from surrobench.results.optimisation.results import OptimisationResults


def gaps_to_rivals(ranked: Standings, measure: str) -> Iterator[str]:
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


def calls_saved(results: OptimisationResults, ranked: Standings) -> Iterator[str]:
    baseline, leader = baseline_of(results, ranked), str(ranked.leader)
    if baseline is None or not ranked.gaps or ranked.contest.drawn:  # draws share no target
        return
    if baseline == leader:
        yield f"No method ends ahead of the baseline, {baseline}, so no saving of calls is claimed."
    elif (saved := savings(results, ranked).get(leader)) is None:
        past = results.stored.manifest.problems[ranked.contest.problem].past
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
        if (problem := results.problems[ranked.contest.problem]).levels:
            yield in_cost(problem)
