"""What the verdict says of a whole study, before it turns to each problem."""

from collections.abc import Iterator

from surrobench.analysis.across import MeanRanks, mean_ranks
from surrobench.report.cautions import crash_counts
from surrobench.report.digits import count, number
from surrobench.report.names import listed
from surrobench.report.section import Finding
from surrobench.results.base import Results


def overall(results: Results) -> Iterator[Finding]:
    if results.unfinished:
        yield _unfinished(results)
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
    crashes = crash_counts(results.runs[results.runs["method"].isin(mean.index)])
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


def _unfinished(results: Results) -> Finding:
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
