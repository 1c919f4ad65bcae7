"""Calls and CPU time of `ei` and `ehvi` beside their peers, as Markdown tables."""

from pathlib import Path

import failing
import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.metrics.effort import calls_to_target, expected_running_time
from surrobench.metrics.median import median_interval
from surrobench.strategies.model_based.ei import ExpectedImprovement
from surrobench.study.spec import read_study

HERE = Path(__file__).parent
SLOW = ("optuna-gp", "skopt")  # they take up to a minute a run, and get the first ten seeds
FLOOR = 1e-4  # of regret, as a share of the objective's range
RESAMPLES = 2000


def run(study, strategy, out, **changes):
    """One strategy of a study, in a folder of its own, so that a peer is never run twice."""
    seeds = study.seeds[:10] if strategy in SLOW else study.seeds
    changes |= {"strategies": [strategy], "seeds": seeds}
    folder = out / study.name / strategy
    return sb.run(study.changed(**changes), folder, jobs=1, report=False)


def losses(results, problem):
    """For each method, (runs, calls) of floored regret over the range, or of −hypervolume."""
    progress, span = results.progress(problem), results.problems[problem].span
    progress = np.maximum(progress / span, FLOOR) if span else -progress
    methods = progress.index.unique("method")
    return {m: progress.loc[m].fillna(np.inf).to_numpy() for m in methods}


def running_time(curves, target):
    return expected_running_time(calls_to_target(curves, target), curves.shape[1])


def race(curves, ours):
    """The best peer, its median final loss, and the expected running times to that."""
    finals = {m: np.median(each[:, -1]) for m, each in curves.items() if m != ours}
    peer = min(finals, key=lambda m: (finals[m], running_time(curves[m], finals[m])))
    return peer, finals[peer], *(running_time(curves[m], finals[peer]) for m in (ours, peer))


def resampled(curves, rng):
    return {m: each[rng.integers(len(each), size=len(each))] for m, each in curves.items()}


def with_interval(value, draws):
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def median(values):
    return "{:.3g} ({:.3g} to {:.3g})".format(*median_interval(np.asarray(values))[:3])


def share(hits):
    return f"{np.isfinite(hits).sum()} of {len(hits)}"


def geometric_mean(values):
    return np.exp(np.log(values).mean(axis=0))


def show(rows):
    frame = pd.DataFrame(rows).fillna("")
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.astype(str).to_numpy()]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


def compare(results, ours):
    """Three tables: calls to the best peer's final quality, that quality, and CPU time."""
    rng, calls, finals, ratios = np.random.default_rng(0), [], [], []
    done = results.runs.query("status != 'skipped'")
    seconds = done.pivot_table("method_seconds", "problem", "method", "median", sort=False)
    for problem in results.problems:
        ran = set(done.loc[done["problem"] == problem, "method"])
        curves = {m: each for m, each in losses(results, problem).items() if m in ran}
        peer, target, mine, theirs = race(curves, ours)
        draws = [np.divide(*race(resampled(curves, rng), ours)[2:]) for _ in range(RESAMPLES)]
        ratios.append([mine / theirs, *draws])
        row = {"problem": problem, "best peer": peer, "its calls": f"{theirs:.0f}"}
        row[f"calls of {ours}"] = f"{mine:.0f}"
        row["ratio"] = with_interval(mine / theirs, draws)
        calls.append(row | {"runs that got there": share(calls_to_target(curves[ours], target))})
        finals.append({"problem": problem} | {m: median(abs(c[:, -1])) for m, c in curves.items()})
    overall = geometric_mean(ratios)
    show([*calls, {"problem": "geometric mean", "ratio": with_interval(overall[0], overall[1:])}])
    show(finals)
    factor = np.exp(np.log(seconds.div(seconds[ours], axis=0)).mean())
    seconds.loc[f"times {ours}'s, geometric mean"] = factor
    show(seconds.map("{:.3g}".format, na_action="ignore").reset_index())


def reporting_set(name, out):
    study = read_study(HERE / f"{name}.toml")
    folders = [run(study, each, out).stored.folder for each in study.strategies]
    compare(sb.write_report(*folders, out=out / name / "all"), name)


def aerofoil(out):
    """Calls to the median hypervolume of 800 NSGA-II calls."""
    study, rng = read_study(HERE / "aerofoil.toml"), np.random.default_rng(0)
    ours, theirs = run(study, "ehvi", out), run(study, "nsga2", out, budget=800)
    rows, times, halves = [], [], []
    for case in ours.problems:
        curves = losses(ours, case) | losses(theirs, case)
        _, target, calls, _ = race(curves, "ehvi")
        draws = [race(resampled(curves, rng), "ehvi")[2] for _ in range(RESAMPLES)]
        hits = calls_to_target(curves["ehvi"], target)
        times.append([calls, *draws])
        halves.append(np.median(hits))
        rows.append(
            {"case": case, "NSGA-II's hypervolume": f"{-target:.3f}"}
            | {"expected running time": with_interval(calls, draws), "median run": median(hits)}
            | {"runs that got there": share(hits)}
        )
    middle = np.median(times, axis=0)
    summary = {"expected running time": with_interval(middle[0], middle[1:])}
    show([*rows, {"case": "median", "median run": f"{np.median(halves):.3g}"} | summary])


def two_parameter_airfoil(out):
    """Calls until J is within 1e-3 of its optimum."""
    study = HERE.parent / "problems/two-parameter-airfoil/study.toml"
    results = sb.run(study, out / "two-parameter-airfoil", jobs=1, report=False)
    calls = results.calls_to_target("two-parameter-airfoil", 1e-3).groupby("method")
    show(
        [
            {"method": m, "runs that got there": share(hits), "calls": median(hits)}
            for m, hits in calls
        ]
    )


def failures():
    """`ei` for 40 calls, one of which fails wherever it is: the 4th, the 5th, ... the 23rd."""
    rows = []
    for region in ["", *failing.REGIONS]:
        lost, regret = [], []
        for seed in range(20):
            problem = failing.branin(region, stray=4 + seed)
            oracle = Oracle(problem, 40, seed)
            ExpectedImprovement()(oracle, np.random.default_rng([seed, 1]))
            history = oracle.history
            lost.append(100 * history.failed[history.round > 0].mean())
            regret.append(np.nanmin(history.F) - problem.optimum)
        rows.append(
            {"failing region": region or "none", "calls lost, %": median(lost)}
            | {"in the worst run": f"{max(lost):.0f}", "regret": median(regret)}
        )
    show(rows)
