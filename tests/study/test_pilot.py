import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.analysis.gate.baseline import write_baseline
from surrobench.analysis.gate.check import run_gate
from surrobench.storage.folder import open_folder
from surrobench.storage.merge import merged_manifest
from surrobench.study.runner import dry_run
from surrobench.tabular.reader import read_table

SOLVER = """
from pathlib import Path

def simulate(x, y):
    with open(Path(__file__).parent.parent / "calls.txt", "a") as log:
        log.write(f"{x} {y}\\n")
    return {"f": (x - 0.3) ** 2 + abs(y - 0.6), "g": x + y}

def good(oracle, rng):
    oracle.evaluate([0.3, 0.6] + 0.01 * rng.random((oracle.budget, 2)))

def poor(oracle, rng):
    oracle.evaluate([0.9, 0.0] + 0.01 * rng.random((oracle.budget, 2)))
"""
PROBLEM = """
function = "solver.py:simulate"
in_process = true
[variables]
x = { low = 0, high = 1 }
y = { low = 0, high = 1 }
[objectives]
f = "min"
[constraints]
g = { max = 1.5 }
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "solver.py").write_text(SOLVER)
    (home / "part.toml").write_text(PROBLEM)
    (tmp_path / "calls.txt").touch()
    monkeypatch.chdir(home)
    return sb.Study(
        problems=["part.toml"], strategies=["random", "grid"], budget=4, seeds=2, pilot=12
    )


@pytest.fixture
def paid(tmp_path):
    return lambda: len((tmp_path / "calls.txt").read_text().splitlines())


def run(study, out="out", **keys):
    return sb.run(study, out, **{"jobs": 1, "report": False, "quiet": True} | keys)


def test_it_pays_its_calls_once_and_a_larger_pilot_pays_the_difference(study, paid, tmp_path):
    out = tmp_path / "home" / "out"
    assert "part: the pilot makes 12 true calls." in dry_run(study, out, 1)[0]
    assert not paid() and not out.exists()
    run(study)
    assert len(run(study.changed(seeds=3)).runs) == 6 and paid() == 12
    calls = pd.read_csv(out / "pilot-part.csv")
    assert calls["g"].tolist() == pytest.approx(calls["x"] + calls["y"]) and len(calls) == 12
    larger = study.changed(pilot="8d")
    assert "makes 4 true calls (12 are kept)" in dry_run(larger, out, 1)[0]
    run(larger)
    assert paid() == 12 + 4 + 1  # one kept design is run again, to find any edit


def test_a_bad_study_pays_nothing(study, paid):
    for change, error in [({"strategies": ["nonsense"]}, "nonsense"), ({"pilot": 3}, "from 5 to")]:
        with pytest.raises(sb.InputError, match=error):
            run(study.changed(**change))
    assert not paid()


def test_past_results_take_the_place_of_calls_and_are_no_head_start(study, paid):
    table = pd.DataFrame(np.random.default_rng(0).random((9, 2)), columns=["x", "y"])
    table.assign(f=table["x"] ** 2, g=table["y"]).to_csv("past.csv", index=False)
    results = run(study.changed(start_from="past.csv", pilot=9))
    assert not paid() and (results.fronts["evaluation"] > 0).all()
    run(study.changed(start_from="past.csv"))
    assert paid() == 3


def test_each_seed_has_its_own_emulator_in_every_method_and_worker(study, one_worker):
    study = study.changed(strategies=["grid", {"name": "grid", "label": "twin"}, "random"])
    here, workers = (run(study, str(jobs), jobs=jobs).evaluations for jobs in (1, 2))
    assert here["f"].equals(workers["f"])
    first = here[here["evaluation"] == 1].pivot(index="seed", columns="method", values="f")
    assert first["grid"].equals(first["twin"]) and first["grid"].nunique() == 2


def test_the_verdict_keeps_to_the_default_unless_another_is_clearly_ahead(study):
    study = study.changed(strategies=["auto", "solver.py:good"], budget=2)
    unsure = sb.verdicts(run(study))[0].sentences
    assert "rehearsal on emulators of 12 true calls. Keep to the default" in unsure[0]
    assert "surrobench optimise part.toml --budget" in unsure[-1] and "--strategy" not in unsure[-1]
    sure = sb.verdicts(run(study.changed(seeds=8)))[0].sentences
    assert "Use good, which is clearly ahead" in sure[0]
    assert sure[-1].endswith("--strategy solver.py:good --out out")
    alone = sb.verdicts(run(study.changed(strategies=["solver.py:poor", "solver.py:good"])))
    assert "which this study did not run" in alone[0].sentences[0]


def test_a_pilot_that_mostly_fails_says_what_to_do(study, tmp_path):
    text = SOLVER.replace("    return {", "    assert x < 0.2\n    return {")
    (tmp_path / "home" / "solver.py").write_text(text)
    with pytest.raises(
        sb.InputError, match=r"of the pilot's 12 calls failed\. Make the pilot larger"
    ):
        run(study)


@pytest.mark.parametrize("problem", ["part.toml", {"name": "zdt1", "dimension": 2}])
def test_the_closing_command_goes_on_from_the_pilots_calls(command, study, problem):
    results = run(study.changed(problems=[problem], budget=1, seeds=1))
    words = shlex.split(sb.verdicts(results)[0].sentences[-1].partition(": surrobench ")[2])
    status, out, err = command(*words, "--dry-run")
    assert status == 0 and "Results used free of charge: 12 " in out + err


@pytest.mark.parametrize("kind", ["pilot", "table"])
def test_a_study_on_draws_passes_its_own_baseline(study, kind, tmp_path):
    study = study.changed(strategies=["random"], seeds=6)
    results = run(study)
    if kind == "table":
        emulated = 'table = "out/pilot-part.csv"' + PROBLEM.partition("in_process = true")[2]
        (tmp_path / "home/part.toml").write_text(emulated)
        results = run(study.changed(pilot=None), "table")
    baseline = write_baseline(results, file := tmp_path / "baseline.json")
    assert bool(baseline.problems["part"].probes) == (kind == "table")
    assert run_gate(file, 1, quiet=True)


def test_emulated_answers_are_not_taken_for_past_results(study):
    results = run(study)
    results.evaluations.to_csv("out/evaluations.csv", index=False)
    with pytest.raises(sb.InputError, match=r"emulated.*pilot-part\.csv"):
        sb.suggest("part.toml", "out")
    assert len(read_table("out", shared_calls_once=False)) == len(results.evaluations)  # to score


def test_rehearsals_with_other_seeds_are_merged_though_their_draws_differ(study):
    for seed in (0, 1):
        run(study.changed(strategies=["grid"], seeds=[seed]), str(seed))
    merged = merged_manifest([open_folder(Path(name)) for name in "01"])
    assert [each.labels["seed"] for each in merged.runs] == [0, 1]
