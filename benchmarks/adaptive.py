"""The figures of docs/surrogate-performance.md on `adaptive`, and on `fit --budget`.

    python benchmarks/adaptive.py             # the reporting half of surrogates.py's functions
    python benchmarks/adaptive.py --tuning    # the tuning half, on its own seeds

It needs the extra `suites`.
"""

import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from surrogates import FLOOR, QUIETLY, SEEDS, function, halves, problem

import surrobench as sb
from surrobench.analysis.choice import choices

PER_VARIABLE = np.array([4, 7, 10, 14, 20])


def errors(name, design, per_variable, seeds):
    """gp's NRMSE at each size: the geometric mean over the seeds."""
    sizes = (per_variable * function(name).input_dimension).tolist()
    keys = {"designs": [design], "sizes": sizes, "seeds": list(seeds)}
    with TemporaryDirectory() as out:
        runs = sb.run(sb.Study(problems=[problem(name)], surrogates=["gp"], **keys), out, **QUIETLY)
    return runs.runs.groupby("size")["nrmse"].agg(gmean).to_numpy()


def share_of_calls(name, seeds):
    """The calls at which `adaptive` stays below the error of 20 a variable, over those 20."""
    (target,) = errors(name, "lhs", PER_VARIABLE[-1:], seeds)
    curve = errors(name, "adaptive", PER_VARIABLE, seeds)
    worst_from_here = np.maximum.accumulate(curve[::-1])
    calls = np.exp(np.interp(np.log(target), np.log(worst_from_here), np.log(PER_VARIABLE[::-1])))
    share = calls / 20 if curve[-1] <= target else np.inf
    return {"lhs": target, "error at 20 over it": curve[-1] / target, "share": share}


def stated_over_true(name, seed):
    """Of `fit` with 10 calls a variable and at least 30; and its intervals' coverage."""
    built = problem(name)
    budget, rng = max(10 * built.space.dimension, 30), np.random.default_rng(seed)
    box = built.evaluate(pd.DataFrame(built.decode(built.space.sample(2000, rng))))
    with TemporaryDirectory() as out:
        found = sb.fit(built, budget=budget, surrogates=["gp"], seed=seed, out=out, **QUIETLY)
    new = found.predict(box.drop(columns="y"))
    true = np.sqrt(np.mean((new["y"] - box["y"]) ** 2))
    covered = box["y"].between(new["y_low"], new["y_high"]).mean()
    return {"stated over true": choices(found.results)["y"].error / true, "coverage": covered}


def main():
    half = "tuning" if "--tuning" in sys.argv else "reporting"
    seeds = SEEDS[half][:3]
    table = pd.DataFrame({name: share_of_calls(name, seeds) for name in halves()[half]}).T
    print(table.to_string(float_format="%.3g"), flush=True)
    table = table[table["lhs"] > FLOOR]
    print(f"{len(table)} functions with an error above {FLOOR:g}: the median share of calls is")
    print(f"{table['share'].median():.2f}, and the error at 20 a variable is")
    print(f"{gmean(table['error at 20 over it']):.2f} of the hypercube's.", flush=True)
    names = [name for name in table.index if function(name).input_dimension <= 10]
    stated = pd.DataFrame([stated_over_true(k, seed) for k in names for seed in seeds])
    print(stated.describe(percentiles=[0.1, 0.5, 0.9]).to_string(float_format="%.3g"))
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
