"""How often races err, on made-up scores; and what a race would have spent of a finished study.

    python benchmarks/races.py [RESULTS_FOLDER]

docs/affordable.md has the figures.
"""

import sys

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.analysis.race import race, race_of
from surrobench.results.base import Contest

RACES, METHODS = 400, 8
LEADS = {  # of the first methods over the rest, in standard deviations of a score
    "all equal": [],
    "one leads by 1.5": [1.5],
    "one leads by 0.5": [0.5],
    "two lead alike by 1.5": [1.5, 1.5],
}


def simulated(leads, seeds, rng):
    """(races with a winner, with the first method as winner, with it dropped; share of runs)."""
    named = right = dropped = runs = 0
    for _ in range(RACES):
        scores = rng.normal(size=(seeds, METHODS))
        scores[:, : len(leads)] -= leads
        records = race(Contest({}, "best", pd.DataFrame(scores).rename(columns=str)))
        left = [method for method, each in records.items() if not each.dropped]
        named, right = named + (len(left) == 1), right + (left == ["0"])
        dropped += records["0"].dropped
        runs += sum(each.seeds for each in records.values())
    return named, right, dropped, round(runs / (RACES * seeds * METHODS), 2)


def replay(folder):
    results = sb.load(folder)
    for ranked in sb.standings(results):
        records = race_of(results, ranked.contest)
        runs, whole = sum(r.seeds for r in records.values()), ranked.contest.scores.count().sum()
        print(
            f"{ranked.contest.name}: unraced, {ranked.leader} leads; raced, {runs} of {whole} runs"
        )
        for method, each in records.items():
            print(f"  {method}: {each.seeds} seeds{', dropped' * each.dropped}")


if __name__ == "__main__":
    if sys.argv[1:]:
        replay(sys.argv[1])
    else:
        print("methods, seeds: a winner, the first wins, the first is dropped, share of runs")
        for name, leads in LEADS.items():
            for seeds in (24, 100):
                print(f"{name}, {seeds}:", *simulated(leads, seeds, np.random.default_rng(seeds)))
