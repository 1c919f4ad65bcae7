"""CPU time of every surrogate, strategy, design and command: at a usual size, and at ten times it.

One size grows at a time. `tables` turns pytest-benchmark's JSON into Markdown.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import surrobench as sb
from surrobench.cli import COMMANDS, app
from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.oracle import Finished, Oracle
from surrobench.designs import DESIGNS
from surrobench.strategies import STRATEGIES
from surrobench.surrogates import SURROGATES


def cpu_seconds():
    """Of this process and its finished children."""
    return time.process_time() + sum(os.times()[2:4])


pytestmark = pytest.mark.benchmark(timer=cpu_seconds)

USUAL = {
    "fit": {"rows": 100, "variables": 4},
    "predict": {"rows": 100, "variables": 4, "points": 1000},
    "strategy": {"budget": 40, "variables": 3},
    "design": {"rows": 100, "variables": 3},
    "command": {"rows": 64, "variables": 3, "budget": 40, "seeds": 10, "methods": 2},
}
STUDY = ("variables", "budget", "seeds", "methods")
TABLE = ("rows", "variables")
LINES = {  # each command's words, and the sizes that it has
    "run": ("{study} --out out --jobs 1", STUDY),
    "init": ("", ()),
    "list": ("", ()),
    "show": ("gp", ()),
    "evaluate": ("rosenbrock {table} {dimension}", TABLE),
    "fit": ("{table} --inputs rest --outputs f --out out --jobs 1", TABLE),
    "suggest": ("rosenbrock {table} {dimension}", TABLE),
    "optimise": ("rosenbrock --budget {budget} --out out {dimension}", ("variables", "budget")),
    "score": ("{table} --objectives x1:min,x2:min,f:min", ("rows",)),
    "report": ("{results} --out out", STUDY),
    "baseline": ("{results} -o out.json", STUDY),
    "check": ("{baseline} --jobs 1", STUDY),
    "sensitivity": ("rosenbrock {dimension} --samples {samples}", TABLE),
    "reliability": ("rosenbrock {dimension} --samples {samples} {draws}", TABLE),
}


def ours(registry):
    return [name for name, (path, _) in registry.built_in.items() if not path.startswith("peers")]


def cases(names, grown):
    return pytest.mark.parametrize(
        ("name", "grown"), [(name, each) for name in names for each in ("usual", *grown(name))]
    )


def sizes(kind, grown):
    return {key: value * (10 if key == grown else 1) for key, value in USUAL[kind].items()}


def measure(benchmark, work, grown, rounds=1):
    """Only a usual size is warmed up: it comes first, and would pay for the imports."""
    try:
        return benchmark.pedantic(work, rounds=rounds, warmup_rounds=int(grown == "usual"))
    except (Unsuitable, InputError) as error:
        pytest.skip(str(error))


def sample(name, rows, variables):
    """A smooth function of every input; for a surrogate of arrays, a history of 200 instants."""
    X = np.random.default_rng(0).random((rows, variables))
    y = np.sin(3 * X[:, 0]) * X[:, 1] + np.cos(2 * X) @ (1 / np.arange(1, variables + 1))
    if not getattr(SURROGATES.load(name), "takes_arrays", False):
        return X, y
    return X, y[:, None] * np.tanh((1 + X[:, -1:]) * np.linspace(0, 1, 200))


FITTED = {}  # so that predictions need no second fit


def fitted(name, rows, variables):
    model = sb.surrogate(name).fit(*sample(name, rows, variables))
    FITTED[name, rows, variables] = model
    return model


@cases(ours(SURROGATES), lambda name: USUAL["fit"])
def test_fit(benchmark, name, grown):
    measure(benchmark, lambda: fitted(name, **sizes("fit", grown)), grown, 3)


@cases(ours(SURROGATES), lambda name: USUAL["predict"])
def test_predict(benchmark, name, grown):
    rows, variables, points = sizes("predict", grown).values()
    try:
        model = FITTED.get((name, rows, variables)) or fitted(name, rows, variables)
    except Unsuitable as error:
        pytest.skip(str(error))
    X = np.random.default_rng(1).random((points, variables))
    assert np.isfinite(measure(benchmark, lambda: model.predict(X), grown, 5)).all()


@cases(ours(STRATEGIES), lambda name: USUAL["strategy"])
def test_strategy(benchmark, name, grown):
    """On Rosenbrock's function, or on ZDT1 for a strategy that needs two objectives."""
    budget, variables = sizes("strategy", grown).values()
    strategy = STRATEGIES.load(name)()
    refuses = getattr(strategy, "refuses", lambda oracle: None)
    problems = [sb.problem(each, dimension=variables) for each in ("rosenbrock", "zdt1")]
    if not (taken := [each for each in problems if not refuses(Oracle(each, budget))]):
        pytest.skip(refuses(Oracle(problems[0], budget)))

    def run():
        oracle = Oracle(taken[0], budget)
        with contextlib.suppress(Finished):
            strategy(oracle, np.random.default_rng(0))
        return oracle.spent

    assert measure(benchmark, run, grown)


@cases(ours(DESIGNS), lambda name: USUAL["design"])
def test_design(benchmark, name, grown):
    design, size = DESIGNS.load(name), sizes("design", grown).values()
    assert len(measure(benchmark, lambda: design(*size, np.random.default_rng(0)), grown, 5))


def words(name, grown, folder):
    """A command's arguments, with the files that they name written to `folder`."""
    rows, variables, budget, seeds, methods = sizes("command", grown).values()
    names = [f"x{j + 1}" for j in range(variables)]
    inside = ("table.csv", "study.toml", "results", "baseline.json")
    files = {Path(each).stem: folder / each for each in inside}
    designs = pd.DataFrame(np.random.default_rng(0).random((rows, variables)), columns=names)
    table = sb.problem("rosenbrock", dimension=variables).evaluate(designs)
    table[names if name == "evaluate" else [*names, "f"]].to_csv(files["table"], index=False)
    entries = ", ".join(f'{{ name = "random", label = "m{k}" }}' for k in range(methods))
    files["study"].write_text(
        f'problems = [{{ name = "zdt1", dimension = {variables} }}]\n'
        f"strategies = [{entries}]\nbudget = {budget}\nseeds = {seeds}\n"
    )
    if name in ("report", "baseline", "check"):
        sb.run(files["study"], files["results"], jobs=1, report=False, quiet=True)
        sb.baseline(files["results"], files["baseline"])
    draws = f"--max f=1 --scatter x1=0.1 --at {','.join(f'{each}=1' for each in names)}"
    samples = 32_768 if grown == "rows" else 4096  # a power of two, so only eightfold
    parts = {"draws": draws, "dimension": f"--set dimension={variables}"}
    paths = {key: f"{{{key}}}" for key in files}  # filled last, since they may hold spaces
    line = LINES[name][0].format(**parts, **paths, budget=budget, samples=samples)
    return [name, *(word.format(**files) for word in line.split())]


@cases(COMMANDS, lambda name: ("shell", *LINES[name][1]))
def test_command(benchmark, tmp_path, monkeypatch, name, grown):
    """`shell` is the usual size in a process of its own. The others have their imports done."""
    line = words(name, grown, tmp_path)

    def run():
        fresh = tmp_path / str(len(list(tmp_path.iterdir())))
        fresh.mkdir()
        monkeypatch.chdir(fresh)
        if grown == "shell":
            return subprocess.run([sys.executable, "-m", "surrobench", *line]).returncode
        return CliRunner().invoke(app, line, catch_exceptions=False).exit_code

    assert measure(benchmark, run, grown) == 0


def tables(file):
    """A table for each kind: milliseconds at the usual size, and the factor at each tenfold."""
    seconds = {}
    for each in json.loads(Path(file).read_text())["benchmarks"]:
        if Path(__file__).name in each["fullname"]:
            kind, case = each["name"].partition("[")[0].removeprefix("test_"), each["params"]
            row = seconds.setdefault(kind, {}).setdefault(case["name"], {})
            row[case["grown"]] = each["stats"]["median"]
    frames = {kind: _cells(kind, rows) for kind, rows in seconds.items()}
    if {"fit", "predict"} <= frames.keys():
        both = pd.concat([frames.pop("fit"), frames.pop("predict")], axis=1)
        frames = {"surrogate": both} | frames
    return "\n\n".join(_markdown(kind, frame) for kind, frame in frames.items())


def _cells(kind, rows):
    times = pd.DataFrame(rows).T.reindex(list(rows))
    cells = {"from a shell, ms": 1000 * times.pop("shell")} if "shell" in times else {}
    cells[f"{kind}, ms" if kind in ("fit", "predict") else "ms"] = 1000 * times["usual"]
    cells |= {f"10 × {key}": times[key] / times["usual"] for key in USUAL[kind] if key in times}
    return pd.DataFrame(cells).map(lambda x: "" if np.isnan(x) else f"{float(f'{x:.2g}'):,g}")


def _markdown(kind, frame):
    rows = [[f"`{name}`", *row] for name, *row in frame.fillna("").itertuples()]
    lines = [[kind, *frame.columns], ["---"] * (1 + frame.shape[1]), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
