"""What the verdict and the ranking say of a race."""

from collections.abc import Iterator

from surrobench.analysis.race import Race, Record
from surrobench.analysis.standings import Standings
from surrobench.report.digits import count, percent
from surrobench.report.names import listed
from surrobench.study.rounds import FIRST_ROUND

CAPTION = (
    " This was a race, so methods are ranked first by how long they lasted. A median and its "
    "bounds are of the method's own seeds, and that confidence ignores the stopping. † marks a "
    "method that was dropped as not the best, p < 0.05, by a sequential sign test (an e-process), "
    "which allows for it. A12 is the chance that a score of the first beats a score of this "
    "method, on the seeds that both ran."
)


def sentences(ranked: Standings, brief: bool) -> Iterator[str]:
    """Who is left, what the race saved, and unless `brief` when and why each method was dropped."""
    race = ranked.race
    if len(race) < 2:
        return
    unbeaten = [method for method in ranked.gaps if not race[method].dropped]
    if ranked.contest.is_ended_race:
        yield from _at_the_end(race, str(ranked.leader), unbeaten)
    elif unbeaten:
        yield f"Still in the race with {ranked.leader} so far: {listed(unbeaten)}."
    for method in (method for method in ranked.gaps if race[method].dropped and not brief):
        yield f"{method} was {_why_dropped(race[method])}."


def _at_the_end(race: Race, leader: str, unbeaten: list[str]) -> Iterator[str]:
    seeds = max(each.seeds for each in race.values())
    # In a report on some of the methods, another one may have ended their race.
    if cut_short := [method for method in unbeaten if race[method].seeds < seeds]:
        yield (
            f"Not shown to be behind {leader} on the fewer seeds that they ran, which does not "
            f"make them equal: {listed(cut_short)}."
        )
    if left := [method for method in unbeaten if method not in cut_short]:
        yield (
            f"Still in the race with {leader} when its {count(seeds, 'seed')} ran out, which does "
            f"not make them equal: {listed(left)}."
            + f" No method can be dropped before {FIRST_ROUND} seeds."
            * (seeds < FIRST_ROUND)
        )
    runs, whole = sum(each.seeds for each in race.values()), seeds * len(race)
    if runs < whole:
        yield (
            f"The race took {runs:,} runs, {percent(runs / whole)} of those that give every method "
            f"its {seeds} seeds."
        )


def _why_dropped(record: Record) -> str:
    rivals = listed([method for method, _ in record.lost_to.most_common()], 3)
    return (
        f"dropped after {record.seeds} seeds: it lost {record.lost_to.total()} and won "
        f"{record.won} against its best rival at the time ({rivals})"
    )
