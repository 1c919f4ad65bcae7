"""The gate, on a method and a problem whose faults are switched on from outside their files."""

import json
import math
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import surrobench as sb
from surrobench.analysis.gate import evidence

SAMPLES = Path(__file__).parents[2] / "storage/formats"
OWN = """
import os
import numpy as np
import surrobench as sb

def bowl():
    def simulate(d):
        y = (d["a"] - 0.3) ** 2 + 2 * (d["b"] - 0.6) ** 4 + (d["b"] - 0.6) ** 2 + 1
        return {"y": y * (1 + float(os.environ.get("DRIFT", 0)))}
    variables = [sb.Variable("a"), sb.Variable("b")]
    return sb.Problem("bowl", variables, [sb.Output("y", "min")], simulate, optimum=1)

def descend(oracle, rng):
    fault = os.environ.get("FAULT")
    if fault == "crash" and oracle.seed % 3 == 0:
        raise RuntimeError("a third of the seeds")
    if os.environ.get("OTHER_DRAWS"):
        rng = np.random.default_rng([oracle.seed, int(os.environ["OTHER_DRAWS"])])
    if fault == "slow start":
        oracle.evaluate(1 - 0.01 * np.random.default_rng(0).random((int(oracle.budget / 4), 2)))
    oracle.evaluate(rng.random((6, 2)))
    terms = lambda X: np.c_[np.ones(len(X)), X, X**2]
    weights = None
    for step in range(100):
        seen = oracle.history
        order = np.argsort(seen.F[:, 0])[:7]
        if weights is None or fault != "never refitted":
            weights = np.linalg.lstsq(terms(seen.X[order]), seen.F[order, 0])[0]
        X = np.clip(seen.X[order[0]] + rng.normal(size=(200, 2)) * 0.2 * 0.7**step, 0, 1)
        score = terms(X) @ weights * (-1 if fault == "reversed" else 1)
        oracle.evaluate(rng.random(2) if fault == "random infill" else X[np.argmin(score)])

descend.refuses = lambda oracle: os.environ.get("REFUSE")

class Mean:
    def fit(self, X, y):
        self.weights = np.linalg.lstsq(self.terms(X), y)[0]
        return self
    def terms(self, X):
        return np.c_[np.ones(len(X)), X, X**2 * (os.environ.get("FAULT") is None)]
    def predict(self, X):
        return self.terms(X) @ self.weights
"""
STUDY = {"problems": ["own.py:bowl"], "strategies": ["own.py:descend"], "budget": 16, "seeds": 12}


@pytest.fixture
def freeze(tmp_path, run_study):
    (tmp_path / "own.py").write_text(OWN)

    def write(**changes):
        run_study(**STUDY | changes)
        sb.baseline(tmp_path / "results", tmp_path / "gate/baseline.json")
        return tmp_path / "gate/baseline.json"

    return write


def test_it_passes_round_off_and_other_draws(freeze, monkeypatch):
    path = freeze()
    for trial in range(1, 21):
        monkeypatch.setenv("DRIFT", str(1e-13 * (trial - 10.5) / 10))
        monkeypatch.setenv("OTHER_DRAWS", str(trial))
        assert "smallest loss that could have been caught" in str(sb.check(path, jobs=1))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("FAULT", "reversed", "worse by a factor"),
        ("FAULT", "never refitted", "worse by a factor"),
        ("FAULT", "random infill", "worse by a factor"),
        ("FAULT", "crash", "4 of 12 runs crashed"),
        ("DRIFT", "1e-4", "drifted: y was"),
        ("REFUSE", "no longer", "12 of 12 runs are missing"),
    ],
)
def test_it_fails_for_a_fault_though_no_file_has_changed(freeze, monkeypatch, name, value, message):
    path = freeze()
    monkeypatch.setenv(name, value)
    with pytest.raises(AssertionError, match=message):
        sb.check(path, jobs=1)


def test_wasted_calls_fail_though_every_run_ends_solved(freeze, monkeypatch):
    path = freeze(budget=60)
    monkeypatch.setenv("FAULT", "slow start")
    with pytest.raises(AssertionError, match=r"counts as that\); \d\.\d\d times the calls \(p"):
        sb.check(path, jobs=1)


@pytest.mark.parametrize("sample", ["1/baseline.json", "2/baseline.json"])
def test_a_stored_baseline_of_each_format_still_checks(sample):
    found = sb.check(SAMPLES / sample, jobs=1)
    assert ("times the calls" in str(found)) == sample.startswith("2")


def test_an_improvement_is_told_and_passes_wherever_the_files_move(freeze, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("FAULT", "random infill")
        assert str(tmp_path) not in freeze().read_text()
    (tmp_path / "moved").mkdir()
    for name in ("gate", "own.py"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    assert "improved" in str(sb.check(tmp_path / "moved/gate/baseline.json", jobs=1))


def test_it_guards_accuracy_too(freeze, monkeypatch):
    path = freeze(strategies=[], budget=None, surrogates=["own.py:Mean"], sizes=[12], seeds=6)
    assert sb.check(path, jobs=1)
    for name, value, message in (("FAULT", "on", "worse by"), ("DRIFT", "1e-4", "drifted")):
        with monkeypatch.context() as patch, pytest.raises(AssertionError, match=message):
            patch.setenv(name, value)
            sb.check(path, jobs=1)


def test_pooled_scales_are_frozen(run_study, tmp_path, monkeypatch):
    (tmp_path / "two.py").write_text(
        "import os, surrobench as sb\n"
        "outputs = [sb.Output('a', 'min'), sb.Output('b', 'max')]\n"
        "two = sb.Problem('two', [sb.Variable('x')], outputs,"
        " lambda d: {'a': d['x'], 'b': d['x']})\n"
        "def spread(oracle, rng):\n"
        "    oracle.evaluate(rng.random((20, 1)) * float(os.environ.get('REACH', 1)))\n"
    )
    run_study(problems=["two.py:two"], strategies=["two.py:spread"], budget=20, seeds=6)
    sb.baseline(tmp_path / "results", tmp_path / "b.json")
    monkeypatch.setenv("REACH", "0.5")  # on scales of its own, half the front would score the same
    with pytest.raises(AssertionError, match="hypervolume"):
        sb.check(tmp_path / "b.json", jobs=1)


def test_the_command_its_margin_and_its_junit_file(freeze, command, monkeypatch, tmp_path):
    path = freeze()
    monkeypatch.setenv("FAULT", "random infill")
    assert command("check", path, "--jobs", 1, "--margin", 1e12)[0] == 0
    status, out, _ = command("check", path, "--jobs", 1, "--junit", "out/gate.xml")
    assert status == 1 and "Regression" in out
    cases = ElementTree.parse(tmp_path / "out/gate.xml").findall(".//testcase")
    assert {c.get("name"): c.find("failure") is not None for c in cases} == {
        "outputs": False,
        "descend": True,
    }


def test_a_cell_that_the_baseline_lacks_fails(freeze):
    path = freeze(strategies=["own.py:descend", "random"])
    data = json.loads(path.read_text())
    del data["contests"][0]["scores"]["random"]
    path.write_text(json.dumps(data))
    with pytest.raises(AssertionError, match="missing from the baseline"):
        sb.check(path, jobs=1)


def test_a_baseline_that_could_never_fire_or_never_run_is_refused(freeze):
    with pytest.raises(sb.InputError, match="at least 5 seeds"):
        freeze(seeds=4)
    with pytest.raises(sb.InputError, match="Python objects"):
        freeze(problems=[sb.problem("branin")])


@pytest.mark.parametrize("cells", [1, 4, 20, 300])
def test_the_fewest_seeds_can_just_fire_even_with_ties(cells):
    def sweep(n):
        return cells * evidence.p_worse(np.zeros(n), np.full(n, math.inf))

    needed = evidence.seeds_needed(cells)
    assert sweep(needed) <= evidence.LEVEL < sweep(needed - 1)


def test_the_smallest_loss_caught_is_where_the_test_turns():
    old = np.random.default_rng(0).normal(size=20)
    caught = evidence.smallest_caught(old, 0.0, level=0.002)
    assert (
        evidence.p_worse(old, old + 1.001 * caught)
        <= 0.002
        < evidence.p_worse(old, old + 0.999 * caught)
    )


def test_a_bad_tail_is_seen_where_the_median_stands_still():
    old = np.linspace(0, 1, 20)
    count, p = evidence.bad_tail(old, np.where(old > 0.6, 50, old), margin=0.3)
    assert (count, p) == (8, pytest.approx(math.comb(20, 8) / math.comb(40, 8)))


def test_a_folder_moved_away_from_its_study_gives_no_broken_baseline(freeze, tmp_path):
    freeze(seeds=5)
    (tmp_path / "archive").mkdir()
    with pytest.raises(sb.InputError, match=r"own\.py: no such file\. If the folder was moved"):
        sb.baseline(shutil.move(tmp_path / "results", tmp_path / "archive"), tmp_path / "b.json")
