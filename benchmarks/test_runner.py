"""The runner's own cost, on a function that costs nothing."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest

import surrobench as sb

TRIVIAL = sb.Problem(
    "trivial",
    [sb.Variable("a"), sb.Variable("b")],
    [sb.Output("y", "min")],
    lambda d: {"y": d["a"]},
)
QUICK = Path(__file__).parents[1] / "problems/reversible-aerofoil/quick.toml"


def singly(oracle, rng):
    for point in rng.random((oracle.budget, oracle.dimension)):
        oracle.evaluate(point)


@pytest.mark.parametrize(
    ("budget", "seeds", "jobs"), [(10_000, 1, 1), (1, 500, 1), (1000, 60, 1), (1000, 60, 2)]
)
def test_running_and_loading(benchmark, tmp_path, budget, seeds, jobs):
    """Divide the first by its calls, the second by its runs, and the third by the fourth."""
    study = sb.Study(problems=[TRIVIAL], strategies=[singly], budget=budget, seeds=seeds)
    folders = (tmp_path / str(i) for i in itertools.count())
    results = benchmark.pedantic(
        lambda: sb.run(study, next(folders), jobs=jobs, report=False, quiet=True), rounds=3
    )
    assert len(results.evaluations) == budget * seeds


@pytest.mark.parametrize("words", [["--help"], ["list"], ["run", str(QUICK)]], ids=lambda w: w[0])
def test_a_command_that_computes_nothing(benchmark, tmp_path, words):
    """The warm-up round makes the study, so the timed ones find it finished."""
    line = [sys.executable, "-m", "surrobench", *words]
    options = {"cwd": tmp_path, "capture_output": True, "check": True}
    assert benchmark.pedantic(subprocess.run, (line,), options, rounds=5, warmup_rounds=1).stdout
