"""Folders and baselines of every released format still open, whole. Never regenerate a sample."""

import shutil
from pathlib import Path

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
