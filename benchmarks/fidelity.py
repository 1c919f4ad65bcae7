"""What a cheap fidelity level saves.

    python benchmarks/fidelity.py formulas [--seeds 5] [--first-seed 0]
    python benchmarks/fidelity.py xfoil [--seeds 1]     # with 0, only what is kept

`formulas` takes half a minute a seed. `xfoil` takes 25 minutes a seed, so its curves are kept in
curves/fidelity-xfoil.csv, and only those that the file lacks are made. Settings were tuned on seeds
from 1000. docs/fidelity.md has the figures.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

import surrobench as sb

KEPT = Path(__file__).parent / "curves" / "fidelity-xfoil.csv"
XFOIL_BUDGETS = {"ehvi": 60, "auto": 30, "cheap-then-check": 30}
FORMULAS = {  # base: its options, and whether it has instances
    "branin": ({}, True),
    "six-hump-camel": ({}, True),
    "hartmann3": ({}, True),
    "rosenbrock": ({"dimension": 4}, True),
    "hartmann6": ({}, True),
    "gas-compressor": ({}, False),
    "stepped-cantilever": ({}, False),
    "two-bar-truss": ({}, False),
    "zdt1": ({"dimension": 4}, False),
}
SHARES = 0.5, 1.0  # of 10 calls a variable: what one level reaches with them is the target
LONGER = 1.5  # the budget with a misleading level, as a multiple


def losses(problem, strategy, budget, seed, out):
    """One run's loss after each unit of cost: its regret, down to six digits, or −hypervolume."""
    study = sb.Study(problems=[problem], strategies=[strategy], budget=budget, seeds=[seed])
    results = sb.run(study, out, jobs=1, report=False, quiet=True)
    (contest,) = results.contests
    (curve,) = results.progress(contest.labels["problem"]).to_numpy()
    return -curve if contest.higher_is_better else np.maximum(curve, contest.floor or -np.inf)


def cost_to(target, curve):
    return np.argmax(curve <= target) + 1.0 if (curve <= target).any() else np.inf


def formulas(seeds, out):
    """For each formula, the cost at which the median run with a cheap level equals that without."""
    rows = {}
    for base, (options, has_instances) in FORMULAS.items():
        curves = {"one": [], "good": [], "misleading": []}
        for seed in seeds:
            own = options | ({"instance": seed + 1} if has_instances else {})
            plain = {"name": base, **own}
            budget = 10 * sb.problem(base, **own).space.dimension
            curves["one"].append(losses(plain, "auto", budget, seed, out / base))
            for cheap, paid in (("good", budget), ("misleading", int(LONGER * budget))):
                pair = {"name": "two-level", "base": base, "options": own, "cheap": cheap}
                curves[cheap].append(
                    losses(pair | {"instance": seed}, "auto", paid, seed, out / base)
                )
        median = {kind: np.median(each, axis=0) for kind, each in curves.items()}
        targets = {share: median["one"][int(share * budget) - 1] for share in SHARES}
        rows[base] = {
            f"{cheap}, {10 * share:g}d": cost_to(t, median[cheap]) / cost_to(t, median["one"])
            for cheap in ("good", "misleading")
            for share, t in targets.items()
        }
    table = pd.DataFrame(rows).T
    table.loc["median"] = table.median()
    print(table.round(2).to_string())


def xfoil(seeds, out):
    """Hypervolume on the aerofoil's five cases. `ehvi` calls XFOIL alone."""
    kept = pd.read_csv(KEPT, index_col=["method", "case", "seed"]).rename(columns=int)
    for seed in seeds:
        for case in "ABCDE":
            for method, budget in XFOIL_BUDGETS.items():
                if np.isnan(kept[budget].get((method, case, seed), np.nan)):
                    problem = {"name": "reversible-aerofoil", "solver": "xfoil", "case": case}
                    problem["fidelity"] = method != "ehvi"
                    curve = -losses(problem, method, budget, seed, out / case)
                    kept.loc[(method, case, seed), :] = pd.Series(curve, range(1, budget + 1))
                    kept.sort_index().to_csv(KEPT, float_format="%.4f")
    kept = kept.sort_index()
    table = pd.DataFrame({"ehvi at 60": (target := kept.loc["ehvi", 60])})
    for method in ("auto", "cheap-then-check"):
        own = kept.loc[method].reindex(target.index)
        table[f"{method}: cost"] = [cost_to(-t, -own.loc[k].to_numpy()) for k, t in target.items()]
        table.loc[own[1].isna(), f"{method}: cost"] = np.nan  # not run
        table[f"{method} at 30"] = own[30]
    lead = (table["auto at 30"] - table["cheap-then-check at 30"]).dropna()
    table.loc[("median", ""), :] = table.median()
    print(table.round(3).to_string())
    print(f"auto leads in {(lead > 0).sum()} of {len(lead)}; p = {wilcoxon(lead).pvalue:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("which", choices=["formulas", "xfoil"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results/fidelity"))
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    {"formulas": formulas, "xfoil": xfoil}[given.which](seeds, given.out)
