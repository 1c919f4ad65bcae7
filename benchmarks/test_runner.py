"""The runner's own cost, on a function that costs nothing."""

import itertools
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import surrobench as sb

# As for a script. Workers cannot import a test module, so its runs would stay in this process.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

TRIVIAL = sb.Problem(
    "trivial",
    [sb.Variable("a"), sb.Variable("b")],
    [sb.Output("y", "min")],
    lambda d: {"y": d["a"]},
)
QUICK = Path(__file__).parents[1] / "problems/reversible-aerofoil/quick.toml"
FILES = {
    "analytic.toml": "problems = ['branin', 'zdt1']\nstrategies = ['random', 'nec']\nbudget = 20",
    "accuracy.toml": "problems = 'branin'\nsurrogates = ['quadratic', 'gp']",
    "file.toml": "problems = 'problem.toml'\nstrategies = ['random', 'ei']\nbudget = 8",
    "sleeping.toml": "problems = 'sleeper.toml'\nstrategies = 'random'\nbudget = 16\nseeds = 8",
    "problem.toml": "function = 'model.py:f'\nvariables.x = {low=0, high=1}\nobjectives.y = 'min'",
    "sleeper.toml": "command = ['sh', '-c', 'sleep 1; echo y $0', '{x}']\n"
    "variables.x = {low=0, high=1}\nobjectives.y = 'min'\noutputs.y.pattern = 'y (.+)'",
    "model.py": "def f(x):\n    return {'y': x * x}",
}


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


@pytest.fixture
def command(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return lambda *words: subprocess.run(
        [sys.executable, "-m", "surrobench", *words], cwd=tmp_path, capture_output=True, check=True
    )


@pytest.mark.parametrize("word", ["--help", "list"])
def test_a_command_that_computes_nothing(benchmark, command, word):
    assert benchmark.pedantic(command, (word,), rounds=5, warmup_rounds=1).stdout


@pytest.mark.parametrize(
    "study", [QUICK, "analytic.toml", "accuracy.toml", "file.toml"], ids=lambda s: Path(s).stem
)
def test_a_finished_study(benchmark, command, study):
    first = command("run", study)
    again = benchmark.pedantic(command, ("run", study), rounds=5)
    assert again.stdout == first.stdout and again.stderr.startswith(b"0 runs to make")


def test_eight_calls_in_flight(benchmark, command):
    """128 calls that sleep 1 s: all beyond 16 s is our cost, the report included."""
    words = "run", "sleeping.toml", "--jobs", "8"
    assert b"No simulator call failed" in benchmark.pedantic(command, words).stdout
