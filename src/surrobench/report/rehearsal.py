"""What the verdict says of a study that ran on emulators of a pilot."""

import shlex
from typing import Any

from surrobench.analysis.standings import Standings
from surrobench.report.digits import count
from surrobench.results.base import Results

DEFAULT = "auto"


def pick(results: Results, ranked: Standings) -> str | None:
    """The method to use in place of the default strategy; None unless one is clearly ahead.

    That is the leader, if it is significantly ahead of the default or, where the default did not
    run, of every rival.
    """
    if not (defaults := _defaults(results, ranked)):
        return ranked.winner
    behind = [method for method, gap in ranked.gaps.items() if gap.shown > 0]
    return ranked.leader if set(defaults) <= set(behind) else None


def _defaults(results: Results, ranked: Standings) -> list[str]:
    """The methods that ran and are the default strategy, whatever their labels and surrogates."""
    return [method for method in _listed_defaults(results, ranked) if method in ranked.medians]


def _listed_defaults(results: Results, ranked: Standings) -> list[str]:
    """With those that are unfinished, skipped or left out of this report."""
    methods = _pilot(results, ranked)["methods"].items()
    return [method for method, words in methods if (words or [])[:2] == ["--strategy", DEFAULT]]


def opening(results: Results, ranked: Standings) -> str:
    calls, chosen = count(_pilot(results, ranked)["calls"], "true call"), pick(results, ranked)
    if _defaults(results, ranked):
        advice = f"Use {chosen}, which is clearly ahead of the default strategy, {DEFAULT}."
        otherwise = f"Keep to the default strategy, {DEFAULT}: no other is clearly ahead of it."
    else:
        listed = _listed_defaults(results, ranked)
        why = "has no result in this report" if listed else "this study did not run"
        absent = f"the default strategy, {DEFAULT}, which {why}."
        advice = f"Of these, use {chosen}; it has not been compared with {absent}"
        otherwise = f"None of these is clearly ahead, so keep to {absent}"
    return f"This is a rehearsal on emulators of {calls}. {advice if chosen else otherwise}"


def how_to_go_on(results: Results, ranked: Standings) -> str:
    label, chosen = ranked.contest.problem, pick(results, ranked)
    pilot, folder = _pilot(results, ranked), results.stored.folder
    problems = results.stored.manifest.problems
    table = str(folder / pilot["table"])
    method = pilot["methods"].get(chosen) if chosen else []
    if pilot["problem"] is None or method is None:
        given = f"the problem, {chosen} as the study has it," if chosen else "the problem"
        return (
            f"To go on from the pilot's calls, give sb.optimise {given} and start_from={table!r}."
        )
    words = ["surrobench", "optimise", *pilot["problem"], "--budget", str(problems[label].budget)]
    words += [*method, *["--start-from", table] * (not pilot["kept"]), "--out", str(folder)]
    return f"To go on from the pilot's calls: {shlex.join(words)}"


def _pilot(results: Results, ranked: Standings) -> dict[str, Any]:
    return results.stored.manifest.problems[ranked.contest.problem].pilot or {}
