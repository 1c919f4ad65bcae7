"""What is stored, what is reused, and what an interruption leaves."""

import errno
import os
import subprocess
import sys
import time
from functools import partial

import pandas as pd
import psutil
import pytest

import surrobench as sb
from surrobench.core.errors import SimulatorError
from surrobench.storage.folder import claim
from surrobench.storage.journal import Journal

METHOD = """
from pathlib import Path
from step import STEP

def walk(oracle, rng):
    with Path(__file__).with_name("started.log").open("a") as log:
        log.write("x")
    while True:
        oracle.evaluate(STEP * rng.random(oracle.dimension))
"""
PROBLEM = """
import os, time
from pathlib import Path
import surrobench as sb

def simulate(designs):
    here = Path(__file__).parent
    if (here / "broken").exists():
        raise RuntimeError("no licence")
    with (here / "calls.log").open("a") as log:
        log.write("x" * len(designs["x"]))
    if (here / "slow").exists():
        time.sleep(0.05)
    return {"y": (designs["x"] - 0.3) ** 2}

def problem():
    return sb.Problem("p", [sb.Variable("x")], [sb.Output("y", "min")], simulate)
"""
STUDY = {
    "problems": ["model.py:problem"],
    "strategies": ["method.py:walk"],
    "budget": 20,
    "seeds": 3,
}


@pytest.fixture
def study(tmp_path, run_study):
    for name, text in (("method.py", METHOD), ("model.py", PROBLEM), ("step.py", "STEP = 1.0")):
        (tmp_path / name).write_text(text)
    return partial(run_study, **STUDY)


def tally(path):
    """How many marks a log has had since the last look."""
    count = path.stat().st_size if path.exists() else 0
    path.unlink(missing_ok=True)
    return count


def same_numbers(first, second):
    pd.testing.assert_frame_equal(
        *(each.evaluations.drop(columns="call_seconds") for each in (first, second)),
        check_exact=True,
    )


def test_only_new_runs_are_computed(study, tmp_path):
    first = study()
    assert tally(tmp_path / "started.log") == 3
    same_numbers(first, study())
    relabelled = {"name": "method.py:walk", "label": "mine"}
    more = study(strategies=["random", relabelled], seeds=4)
    assert tally(tmp_path / "started.log") == 1
    assert (
        more.evaluations.query("method == 'mine' and seed < 3")["x"].tolist()
        == first.evaluations["x"].tolist()
    )


@pytest.mark.parametrize("edited", ["method.py", "step.py", "model.py"])
def test_an_edit_makes_runs_stale_and_deletes_nothing(study, tmp_path, edited):
    first, file = study(), tmp_path / edited
    original = file.read_text()
    file.write_text(
        original.replace("1.0", "0.5").replace("0.3", "0.4").replace("STEP *", "STEP * .5 *")
    )
    tally(tmp_path / "started.log")
    changed = study()
    assert tally(tmp_path / "started.log") == len(changed.runs) == 3
    assert changed.evaluations["y"].tolist() != first.evaluations["y"].tolist()
    file.write_text(original)
    same_numbers(first, study())
    assert tally(tmp_path / "started.log") == 0


def test_an_edit_during_a_study_stops_it(study, tmp_path):
    editing = "    Path(__file__).with_name('step.py').write_text('STEP = 0.5')\n    while True:"
    (tmp_path / "method.py").write_text(METHOD.replace("    while True:", editing))
    with pytest.raises(sb.InputError, match="edited during the study"):
        study()


def test_a_changed_closure_is_not_taken_for_the_old_one(run_study):
    def at(x):
        return lambda oracle, rng: oracle.evaluate([x, x])

    for x, expected in ((0.0, -5), (1.0, 10)):
        results = run_study(problems=["branin"], strategies=[at(x)], budget=1, seeds=2, jobs=2)
        assert results.evaluations["x1"].tolist() == [expected] * 2


def test_a_journal_cut_anywhere_resumes_without_repeating_calls(study, tmp_path):
    whole = study()
    for journal, share in zip(
        sorted((tmp_path / "results/runs").iterdir()), (0.01, 0.5, 0.995), strict=True
    ):
        text = journal.read_bytes()
        journal.write_bytes(text[: int(share * len(text))])
    assert sb.load(tmp_path / "results").unfinished == 3
    tally(tmp_path / "calls.log")
    same_numbers(whole, study())
    assert tally(tmp_path / "calls.log") == 0


def test_a_resumed_run_on_another_path_gets_no_old_answers(run_study, tmp_path, monkeypatch):
    def drifting(oracle, rng):
        oracle.evaluate([[0.5, 0.5], [float(os.environ["AT"]), 0.0]])
        assert os.environ["AT"] == "1"

    for at in ("0", "1"):
        monkeypatch.setenv("AT", at)
        results = run_study(problems=["branin"], strategies=[drifting], budget=2, seeds=1)
    assert len(list((tmp_path / "results/runs").glob("*.jsonl"))) == 1
    assert results.evaluations["x1"].tolist() == [2.5, 10]
    truth = sb.problem("branin").evaluate(results.evaluations[["x1", "x2"]])
    assert results.evaluations["f"].tolist() == pytest.approx(truth["f"].tolist())


@pytest.mark.parametrize("sign", ["kill", "terminate", "interrupt"])
def test_a_killed_command_ends_with_the_numbers_of_an_unbroken_one(study, tmp_path, sign):
    whole = study("whole")
    tally(tmp_path / "calls.log")
    (tmp_path / "slow").touch()
    (tmp_path / "s.toml").write_text(
        "\n".join(f"{key} = {value!r}" for key, value in STUDY.items())
    )
    words = [sys.executable, "-m", "surrobench", "run", "s.toml", "--out", "results", "--jobs", "2"]
    process = psutil.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL)
    while not ((tmp_path / "calls.log").exists() and (tmp_path / "calls.log").stat().st_size > 10):
        assert process.poll() is None
        time.sleep(0.02)
    workers = process.children(recursive=True)
    process.send_signal({"kill": 9, "terminate": 15, "interrupt": 2}[sign])
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    (tmp_path / "slow").unlink()
    same_numbers(whole, study())
    assert tally(tmp_path / "calls.log") <= 60 + 2 + 2 + 4  # in flight; for noise; for edits


def test_a_full_disk_stops_the_study_and_loses_nothing(study, monkeypatch):
    append, room = Journal._append, iter(range(30, -1000, -1))

    def filling(self, record):
        if next(room) <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, record)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Journal, "_append", filling)
        study()
    same_numbers(study("whole"), study())


def test_a_crash_is_logged_and_tried_again(run_study, tmp_path, monkeypatch):
    def needy(oracle, rng):
        oracle.evaluate([0.5, float(os.environ["NEEDED"])])

    crashed = run_study(problems=["branin"], strategies=[needy], budget=1, seeds=1).runs.iloc[0]
    assert crashed["status"] == "crashed" and "KeyError" in crashed["reason"]
    assert "in needy" in (tmp_path / "results" / crashed["log"]).read_text()
    monkeypatch.setenv("NEEDED", "1")
    assert (
        run_study(problems=["branin"], strategies=[needy], budget=1, seeds=1).runs["status"][0]
        == "done"
    )


def test_a_method_that_kills_its_process_takes_no_other_run_with_it(run_study):
    def fatal(oracle, rng):
        oracle.evaluate([0.5, 0.5])
        if oracle.seed == 1:
            os._exit(9)

    runs = run_study(problems=["branin"], strategies=[fatal], budget=1, seeds=2, jobs=2).runs
    assert runs["status"].tolist() == ["done", "crashed"]


def test_a_simulator_that_never_answers_stops_the_study_until_it_is_mended(study, tmp_path):
    (tmp_path / "broken").touch()
    with pytest.raises(SimulatorError, match="no licence"):
        study()
    assert tally(tmp_path / "started.log") == 1
    assert sb.load(tmp_path / "results").unfinished
    (tmp_path / "broken").unlink()
    assert study().runs["failures"].sum() == 0


def test_a_folder_in_use_or_with_other_files_is_left_alone(study, tmp_path):
    with claim(tmp_path / "results"), pytest.raises(sb.InputError, match="another command"):
        study()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/runs.csv").write_text("paid for")
    with pytest.raises(sb.InputError, match="would be overwritten"):
        study("mine")


def test_each_worker_has_one_blas_thread_and_the_users_environment(run_study):
    expected = os.environ.get("OMP_NUM_THREADS")

    def look(oracle, rng):
        from threadpoolctl import threadpool_info

        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        assert os.environ.get("OMP_NUM_THREADS") == expected
        oracle.evaluate([0.5, 0.5])

    runs = run_study(problems=["branin"], strategies=[look], budget=1, seeds=2, jobs=2).runs
    assert runs["status"].tolist() == ["done"] * 2


def test_a_methods_own_os_error_crashes_its_run_and_not_the_study(run_study):
    def cut_off(oracle, rng):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    runs = run_study(problems=["branin"], strategies=[cut_off, "random"], budget=1, seeds=1).runs
    assert runs["status"].tolist() == ["crashed", "done"]
