"""Folders and baselines of every released format still open, whole. Never regenerate a sample."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.analysis.gate.baseline import read_baseline

SAMPLES = Path(__file__).parent / "formats"


@pytest.mark.parametrize("folder", ["1/optimisation", "1/accuracy"])
def test_a_stored_folder_gives_the_runs_that_it_gave_then(folder, tmp_path):
    then = (
        pd.read_csv(SAMPLES / folder / "runs.csv").select_dtypes("number").dropna(axis=1, how="all")
    )
    shutil.copytree(SAMPLES / folder, tmp_path / "copy")
    now = sb.write_report(tmp_path / "copy").runs
    pd.testing.assert_frame_equal(now[then.columns].astype(float), then.astype(float))


def test_a_stored_baseline_opens():
    baseline = read_baseline(SAMPLES / "1/baseline.json")
    assert list(baseline.contests[0].scores["random"]) == [0, 1, 2, 3, 4]
    assert len(baseline.problems["branin"].probes) == 8


def test_a_later_format_is_refused_with_the_fix(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 999}')
    with pytest.raises(sb.InputError, match="upgrade"):
        sb.load(tmp_path)


@pytest.mark.parametrize("study", ["optimisation", "accuracy"])
def test_calls_that_format_1_paid_for_are_not_paid_again(study, tmp_path):
    """Exact, failed and noisy calls, and those of a batched function."""
    shutil.copytree(SAMPLES / "1/paid", here := tmp_path / "paid")
    then = pd.read_csv(here / f"{study}.csv")
    assert np.allclose(sb.load(here / study).evaluations["y"], then["y"], 1e-12, equal_nan=True)
    results = sb.run(here / f"{study}.toml", here / study, jobs=1, report=False, quiet=True)
    assert np.allclose(results.evaluations[["x", "y"]], then[["x", "y"]], 1e-12, equal_nan=True)
    assert set(results.evaluations["failure"]) == {"", "no mesh"}
    checks = sum(each.checks for each in results.stored.manifest.problems.values())
    assert checks <= 6
    paid = [line for line in (here / "paid.log").read_text().splitlines() if "noisy" not in line]
    assert len(paid) <= 3  # a success of each is run again as a check, and a failure


def test_calls_of_format_1_are_not_taken_for_those_of_an_edited_solver(tmp_path):
    shutil.copytree(SAMPLES / "1/paid", here := tmp_path / "paid")
    with (here / "solver.py").open("a") as file:
        file.write("# edited")
    sb.run(here / "optimisation.toml", here / "optimisation", jobs=1, report=False, quiet=True)
    assert len((here / "paid.log").read_text().splitlines()) > 30


@pytest.fixture
def format2(tmp_path, monkeypatch):
    """A study and a run of `optimise`, with a rule, levels, an array output and failed calls."""
    shutil.copytree(SAMPLES / "2/paid", here := tmp_path / "paid")
    monkeypatch.chdir(here)


@pytest.mark.parametrize("frame", ["runs", "evaluations"])
@pytest.mark.parametrize("folder", ["study", "optimise"])
def test_a_folder_of_format_2_gives_the_frames_that_it_gave_then(format2, folder, frame):
    then = pd.read_csv(f"{folder}-{frame}.csv").select_dtypes("number").dropna(axis=1, how="all")
    now = getattr(sb.load(folder), frame)
    pd.testing.assert_frame_equal(now[then.columns].astype(float), then.astype(float))


def designs_paid_now():
    return set(Path("paid.log").read_text().splitlines()) if Path("paid.log").exists() else set()


def test_calls_that_a_study_of_format_2_paid_for_are_not_paid_again(format2):
    before = sb.load("study")
    after = sb.run("study.toml", "study", jobs=1, report=False, quiet=True)
    pd.testing.assert_frame_equal(after.evaluations, before.evaluations)  # and the calls' seconds
    assert "no mesh" in set(after.evaluations["failure"])
    checks = [each.stored.manifest.problems["part"].checks for each in (before, after)]
    assert len(designs_paid_now()) <= checks[1] - checks[0]


def test_a_run_of_optimise_in_format_2_goes_on_from_its_calls(format2):
    before = sb.load("optimise").evaluations.drop(columns="method")
    after = sb.optimise("part.toml", 6, strategy="random", out="optimise", report=False, quiet=True)
    pd.testing.assert_frame_equal(after.evaluations.drop(columns="method")[:-1], before)
    known = {f"{row.x} {row.n} {row.mesh}" for row in before.itertuples()}
    assert len(designs_paid_now() - known) == 1
