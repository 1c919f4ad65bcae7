"""Deal a raced study's seeds in rounds. Who goes on is decided above, in analysis/race.py."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from surrobench.storage.folder import Stored
from surrobench.storage.manifest import Manifest, RecordedRun

FIRST_ROUND = 7  # seeds; with fewer, no method can be dropped
# From the runs so far, for each problem that is not settled: (who goes on, for how many seeds).
Judge = Callable[[Stored], dict[str, tuple[list[str], int]]]


def raced_runs(
    manifest: Manifest, folder: Path, judge: Judge, make: Callable[[list[RecordedRun]], None]
) -> list[RecordedRun]:
    """Those of the manifest's runs that the race needs. `make` is given each round's.

    The judge sees no run beyond the rounds so far, whatever else the folder holds. So a race takes
    the same course when it is resumed, or follows the same study unraced.
    """
    seeds = sorted({run.labels["seed"] for run in manifest.runs})
    place = {seed: i for i, seed in enumerate(seeds)}
    dealt: dict[tuple[str, str], int] = {
        (run.labels["problem"], run.labels["method"]): FIRST_ROUND for run in manifest.runs
    }
    reached = dict.fromkeys(manifest.problems, FIRST_ROUND)  # by the problems that are not settled
    while True:
        runs = [
            run
            for run in manifest.runs
            if place[run.labels["seed"]] < dealt[run.labels["problem"], run.labels["method"]]
        ]
        make(runs)
        problems = {k: manifest.problems[k] for k, count in reached.items() if count < len(seeds)}
        so_far = Stored(folder, replace(manifest, problems=problems, runs=runs))
        if not (rounds := judge(so_far) if problems else {}):
            return runs
        reached = {label: reached[label] + more for label, (_, more) in rounds.items()}
        dealt |= {(k, m): reached[k] for k, (methods, _) in rounds.items() for m in methods}
