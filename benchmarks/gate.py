"""How often the project's gate catches 1.3 times the calls, and how often it fails for nothing.

    python benchmarks/gate.py [--draws N] [--perturbed N] [--wasteful N]

A draw parts a pool of stored runs into a baseline and a rerun with no seed in common, as if
round-off had changed every path from its first call. The rerun is checked as it is, and again with
its curves stretched. The other two options run the gate itself, once each time: with every output
perturbed by 1e-13, and with 3 random calls wasted for every 10 that a strategy makes.
"""

import argparse
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import surrobench as sb
from surrobench.analysis.gate.baseline import freeze_contest, read_baseline
from surrobench.analysis.gate.check import run_gate
from surrobench.analysis.gate.compare import compare
from surrobench.core.oracle import Oracle

GATE = Path(__file__).resolve().parents[1] / "reports/gate"
BASELINE = GATE / "baseline.json"
FACTOR = 1.3


def part(contest, seeds, factor=1.0):
    """The runs with those seeds, numbered from 0, as if they needed `factor` times the calls."""
    calls = np.array(contest.calls)
    done = np.abs(np.r_[0, calls] - (calls // factor)[:, None]).argmin(axis=1)
    scores, curves = {method: {} for method in contest.scores}, {}
    for method, own in contest.curves.items():
        curves[method] = {i: [[None, *own[seed]][k] for k in done] for i, seed in enumerate(seeds)}
        last = {i: curve[-1] for i, curve in curves[method].items()}
        scores[method] = {i: "infeasible" if each is None else each for i, each in last.items()}
    return contest.model_copy(update={"scores": scores, "curves": curves})


def failed(findings):
    return {each.subject for each in findings if each.status == "failed"}


def resample(draws):
    study = tomllib.loads((GATE / "study.toml").read_text(encoding="utf-8"))
    half = study["seeds"]
    pool = sb.Study(**study | {"seeds": 2 * half}, base=GATE)
    results = sb.run(pool, "results/gate/pool", jobs=1, report=False, quiet=True)
    contests = [freeze_contest(results, each) for each in results.contests]
    baseline, rng, alarms, caught = read_baseline(BASELINE), np.random.default_rng(0), 0, Counter()
    for _ in range(draws):
        old, new = np.split(rng.permutation(2 * half), 2)
        baseline.contests = [part(each, old) for each in contests]
        alarms += bool(failed(compare(baseline, [part(each, new) for each in contests], {})))
        for method in study["strategies"]:
            rerun = [part(each, new) for each in contests]
            for same, slow in zip(rerun, (part(c, new, FACTOR) for c in contests), strict=True):
                if method in slow.curves:
                    same.scores[method], same.curves[method] = (
                        slow.scores[method],
                        slow.curves[method],
                    )
            caught[method] += method in failed(compare(baseline, rerun, {}))
    print(f"Of {draws} draws, {alarms} failed unchanged. Caught when slowed: {dict(caught)}")


def perturbed(rng):
    simulate = sb.Problem.simulate

    def with_round_off(problem, designs):
        answer = simulate(problem, designs)
        outputs = {k: v * (1 + 1e-13 * rng.normal(size=v.shape)) for k, v in answer.outputs.items()}
        return replace(answer, outputs=outputs)

    return patch.object(sb.Problem, "simulate", with_round_off)


def wasteful(rng):
    evaluate = Oracle.evaluate

    def with_waste(oracle, *args, **keys):
        before = oracle.spent
        outcome = evaluate(oracle, *args, **keys)
        oracle.owed = getattr(oracle, "owed", 0) + (FACTOR - 1) * (oracle.spent - before)
        while oracle.owed >= 1 and oracle.remaining:
            evaluate(oracle, rng.random(oracle.dimension))
            oracle.owed -= 1
        return outcome

    return patch.object(Oracle, "evaluate", with_waste)


def rerun(change, times, baselines):
    for trial in range(times):
        with change(np.random.default_rng(trial)):
            found = [each for path in baselines for each in run_gate(path, 1, quiet=True).items]
        print(f"{change.__name__} {trial + 1}: {sorted(failed(found)) or 'nothing'} failed")
        for each in found:
            if each.problem == "all problems":
                print(f"  {each.subject}: {each.text}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for option, default in (("--draws", 100), ("--perturbed", 2), ("--wasteful", 1)):
        parser.add_argument(option, type=int, default=default, metavar="N")
    given = parser.parse_args()
    if given.draws:
        resample(given.draws)
    rerun(perturbed, given.perturbed, sorted(GATE.glob("*baseline.json")))
    rerun(wasteful, given.wasteful, [BASELINE])
