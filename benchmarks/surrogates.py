"""The figures of docs/surrogate-performance.md: `gp` against its peers on uqtestfuns.

    python benchmarks/surrogates.py             # the reporting half, then intervals and maps
    python benchmarks/surrogates.py --tuning    # the tuning half, on its own seeds
    python benchmarks/surrogates.py --peers     # also fit the peers again, and keep their scores

It needs the extra `suites`, and `--peers` needs the extra `peers`.
"""

import argparse
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import uqtestfuns
from scipy.stats import gmean, qmc

import surrobench as sb

PEERS = {
    "sklearn-gp": "scikit-learn",
    "smt-kriging": "smt",
    "egobox-gp": "egobox",
    "botorch-gp": "botorch",
}
KEPT = Path(__file__).with_name("surrogates-peers.csv")
SEEDS = {"reporting": range(3), "tuning": range(1000, 1003)}
NOISES = 0.0, 0.1  # of the output's deviation
SEEN = {"Ackley", "Borehole", "Rosenbrock", "Welch20D", "WingWeight"}  # before the split was made
FLOOR = 1e-4  # a smaller error counts as this, so that a plane fitted to round-off decides nothing
Z_95 = 1.96
QUIETLY = {"jobs": 1, "report": False, "quiet": True}


@cache
def function(name):
    scalable = name in uqtestfuns.list_functions(input_dimension="M", tabulate=False)
    return getattr(uqtestfuns, name)(**({"input_dimension": 5} if scalable else {}))


def halves():
    """The metamodelling functions of several inputs and one output, dealt out alphabetically."""
    tagged = sorted(uqtestfuns.list_functions(tag="metamodeling", tabulate=False))
    names = [k for k in tagged if function(k).input_dimension > 1 == function(k).output_dimension]
    unseen = [k for k in names if k not in SEEN]
    return {"reporting": unseen[::2], "tuning": sorted([*unseen[1::2], *SEEN])}


def box(name):
    """The inputs' bounds, (inputs, 2). One that is not uniform spans 1 to 99 %."""
    return np.array([
        each.icdf(np.array([0.0, 1.0] if each.distribution == "uniform" else [0.01, 0.99]))
        for each in function(name).prob_input.marginals
    ])  # fmt: skip


def problem(name, **keys):
    def outputs(designs):
        return {"y": np.ravel(function(name)(np.column_stack(list(designs.values()))))}

    variables = [sb.Variable(f"x{j}", *ends) for j, ends in enumerate(box(name).tolist())]
    return sb.Problem(name, variables, [sb.Output("y", "min")], outputs, cheap=True, **keys)


def sample(name, count, rng):
    low, high = box(name).T
    X = qmc.scale(qmc.LatinHypercube(len(low), rng=rng).random(count), low, high)
    return X, np.ravel(function(name)(X))


@cache
def task(name, noise, seed):
    """Training data of 10 points an input, up to 100; test points, their truth and new readings."""
    rng = np.random.default_rng([seed, *name.encode()])
    X, y = sample(name, min(10 * function(name).input_dimension, 100), rng)
    new, truth = sample(name, 1000, rng)
    y, readings = (each + noise * truth.std() * rng.normal(size=len(each)) for each in (y, truth))
    return X, y, new, truth, readings


def score(method, name, noise, seed):
    """The peers are told whether there is noise. `gp` is not."""
    X, y, new, truth, readings = task(name, noise, seed)
    model = sb.surrogate(method, **({"noisy": noise > 0} if method in PEERS else {}))
    began = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - began
    mean, std = model.predict(new, return_std=True)
    row = {
        "error": np.sqrt(np.mean((mean - truth) ** 2)) / truth.std(),
        "readings": np.mean(np.abs(mean - readings) <= Z_95 * std),
        "seconds": seconds,
    }
    if method == "gp":
        mean, std = model.processes_[0].calibrated().predict_with_std(new, noise=False)
        row["truth"] = np.mean(np.abs(mean - truth) <= Z_95 * std)
    return row


def scores(method, half):
    """A row a function and noise, over the seeds: a geometric mean of errors, else a mean."""
    rows = []
    for name in halves()[half]:
        for noise in NOISES:
            runs = pd.DataFrame([score(method, name, noise, seed) for seed in SEEDS[half]])
            means = dict(runs.mean()) | {"error": gmean(np.maximum(runs["error"], FLOOR))}
            rows.append({"half": half, "method": method, "function": name, "noise": noise} | means)
    return pd.DataFrame(rows)


def peer_scores(half, again):
    kept = pd.read_csv(KEPT) if KEPT.exists() else pd.DataFrame({"half": []})
    if again:
        new = [scores(k, half).assign(version=version(package)) for k, package in PEERS.items()]
        kept = pd.concat([kept[kept["half"] != half], *new])
        kept.to_csv(KEPT, index=False, float_format="%.4g")
    return kept[kept["half"] == half]


def show(title, table):
    print(f"\n{title}\n\n{table.to_markdown(floatfmt='.3g')}")


def compare(half, again):
    everything = pd.concat([scores("gp", half), peer_scores(half, again)])
    for noise, rows in everything.groupby("noise"):
        errors = rows.pivot(index="function", columns="method", values="error")
        by_method = rows.groupby("method", sort=False)
        summary = pd.DataFrame({
            "error": by_method["error"].agg(gmean),
            "gp's over it": gmean(errors["gp"]) / by_method["error"].agg(gmean),
            "gp's worst": errors.rdiv(errors["gp"], axis=0).max(),
            "seconds": by_method["seconds"].agg(gmean),
            "covers readings": by_method["readings"].mean(),
            "least": by_method["readings"].min(),
            "covers truth": by_method["truth"].mean(),
            "least of truth": by_method["truth"].min(),
        })  # fmt: skip
        show(f"Noise {noise:.0%}", summary)
        ours = rows[rows["method"] == "gp"].set_index("function")[["error", "readings", "truth"]]
        peers = errors[list(PEERS)]
        ours = ours.assign(best=peers.idxmin(axis=1), ratio=ours["error"] / peers.min(axis=1))
        show(f"gp by function: over the best peer on each, {gmean(ours['ratio']):.2f}", ours)


def map_errors(**options):
    """RMSE over the output's deviation on a speed line that was left out; geometric means."""
    rows = []
    for predict in ("pressure_ratio", "flow"):
        for points in (5, 15, 45):
            problem = sb.problem("compressor-map", predict=predict, points=points)
            for split in problem.splits(np.random.default_rng(0)):
                ((training, test),) = split.folds
                X, new = (
                    np.column_stack([k[v.name] for v in problem.variables])
                    for k in (training, test)
                )
                for output in (predict, "efficiency"):
                    found = sb.surrogate("gp", **options).fit(X, training[output]).predict(new)
                    error = np.sqrt(np.mean((found - test[output]) ** 2)) / test[output].std()
                    rows.append({"task": split.name, "points": points, "error": error})
    return pd.DataFrame(rows).pivot_table("error", "task", "points", gmean)


def fit_coverage(name, noise, seed):
    """The share of new readings within the intervals of `fit --predict`."""
    X, y, new, _, readings = task(name, noise, seed)
    table, new = (pd.DataFrame(each).add_prefix("x") for each in (X, new))
    with TemporaryDirectory() as out:
        found = sb.fit(table.assign(y=y), "rest", "y", surrogates=["gp"], out=out, **QUIETLY)
    predicted = found.predict(new)
    return np.mean((predicted["y_low"] <= readings) & (readings <= predicted["y_high"]))


def suggest_coverage(name, noise, seed):
    """The share of true values within `suggest`'s intervals, over 30 calls asked for in pairs."""
    built, rng = problem(name, noisy=noise > 0), np.random.default_rng(seed)
    inputs, deviation = [each.name for each in built.variables], task(name, 0.0, seed)[3].std()
    table, inside = pd.DataFrame(columns=[*inputs, "y"], dtype=float), []
    while len(table) < 30:
        designs = sb.suggest(built, table, 2, seed=seed, failed_values=[1e30])  # none is a penalty
        truth = np.ravel(function(name)(designs[inputs].to_numpy()))
        if "y_low" in designs and designs["y_low"].notna().all():  # not while all runs are equal
            inside += list((designs["y_low"] <= truth) & (truth <= designs["y_high"]))
        readings = truth + noise * deviation * rng.normal(size=len(truth))
        table = pd.concat([table, designs[inputs].assign(y=readings)], ignore_index=True)
    return np.mean(inside)


def coverages(half, measure):
    table = pd.DataFrame({
        f"noise {noise:.0%}": {
            name: np.mean([measure(name, noise, seed) for seed in SEEDS[half]])
            for name in halves()[half]
        }
        for noise in NOISES
    })  # fmt: skip
    return pd.concat([table, table.agg(["mean", "min"])])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--peers", action="store_true")
    arguments = parser.parse_args()
    half = "tuning" if arguments.tuning else "reporting"
    compare(half, arguments.peers)
    show("compressor-map, by points a line", map_errors())
    show("Coverage of fit's intervals", coverages(half, fit_coverage))
    show("Coverage of suggest's intervals", coverages(half, suggest_coverage))


if __name__ == "__main__":
    main()
