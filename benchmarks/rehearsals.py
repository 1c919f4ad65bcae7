"""How often a rehearsal on a pilot agrees with the same study on the true problem.

    python benchmarks/rehearsals.py [report|tune] [FOLDER]

The emulator's constants were chosen on `tune`, which shares no function and no seed with `report`.
docs/affordable.md has the figures.
"""

import sys
from pathlib import Path

import pandas as pd

import surrobench as sb
from surrobench.report.rehearsal import DEFAULT, pick

STRATEGIES = ["auto", "ei", "cobyqa", "sqp", "nelder-mead", "cma-es", "de", "random"]
SETS = {  # bbob's (function, dimension), and the first seed
    "tune": ([(function, 3) for function in range(1, 25, 2)], 1000),
    "report": ([(function, 3 + (function % 4 == 0)) for function in range(2, 25, 2)], 0),
}
SEEDS = 11  # the fewest with which one of eight methods can be significantly ahead


def ranks(results):
    """A row a problem, a column a strategy; ties share their ranks."""
    table = results.summary().pivot(index="problem", columns="method", values="rank")
    return table.astype(float).rank(axis=1)


def main(name="report", folder="results/rehearsals"):
    functions, first = SETS[name]
    problems = [
        {"name": "bbob", "function": f, "dimension": d, "instance": 1, "label": f"f{f:02}"}
        for f, d in functions
    ]
    study = sb.Study(problems=problems, strategies=STRATEGIES, budget="15d", audit=False)
    keys = {"jobs": 1, "report": False, "quiet": True}
    # Other seeds, or the shared initial designs would add to the agreement.
    true, other = range(first, first + SEEDS), range(first + SEEDS, first + 2 * SEEDS)
    truth = ranks(sb.run(study.changed(seeds=true), Path(folder, name, "true"), **keys))
    results = sb.run(study.changed(seeds=other, pilot="10d"), Path(folder, name, "pilot"), **keys)
    rehearsed, rows = ranks(results), {}
    for ranked in sb.standings(results):
        own = truth.loc[label := ranked.contest.name]
        league = truth.drop(label).mean().rank()  # the order on the other problems, with no pilot
        rows[label] = {
            "correlation": own.corr(rehearsed.loc[label]),
            "correlation of the league": own.corr(league),
            "true rank of the pick": own[pick(results, ranked) or DEFAULT],
            "of the leader": own[ranked.leader],
            "of the default": own[DEFAULT],
            "left the default": int(pick(results, ranked) is not None),
        }
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.agg(["median", "mean"])]).round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
