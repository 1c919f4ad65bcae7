"""The figures of benchmarks/rivals.py, on curves whose answers can be worked by hand."""

import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

with (
    patch.object(sys, "path", [str(Path(__file__).parents[1] / "benchmarks"), *sys.path]),
    patch.dict("os.environ"),
):
    script, curves, figures, sets = (
        import_module(f"rivals{part}") for part in ("", "_curves", "_figures", "_sets")
    )

CASES = [sets.Case(problem, run, 0, 2, 10, 10, "") for problem in "ab" for run in (1, 2)]


def reaching(*calls):
    """For each case, a regret of 10 until this call and of 0.1 from then on."""
    losses = [np.where(np.arange(1, 11) >= call, -1.0, 1.0) for call in calls]
    return {c: curves.Curve(loss, 0.01, 1, "") for c, loss in zip(CASES, losses, strict=True)}


def ratios(*methods):
    runs = figures.Runs(CASES, methods)
    return runs.ratios(runs.sample)


def test_ratios_of_calls():
    rival, never = reaching(8, 8, 8, 8), reaching(99, 99, 99, 99)
    assert ratios(rival, rival) == (1, 1)
    assert ratios(reaching(2, 2, 4, 4), never, rival) == pytest.approx((4 / 8, np.sqrt(1 / 8)))
    # On a, one miss: (10 + 2) / 1 calls. On b, two: 20 / 0.5.
    assert ratios(reaching(99, 2, 99, 99), rival) == pytest.approx((20 / 8, np.sqrt(12 * 40) / 8))
    # Each problem is measured against the rival that is best on it.
    assert ratios(rival, reaching(4, 4, 99, 99), reaching(99, 99, 4, 4))[1] == pytest.approx(2)


def test_the_share_of_targets():
    loss = np.array([np.inf, 2.01, 2, 0, -7.99, -8])
    shares = figures.quality(curves.Curve(loss, 0.01, 0, ""))
    assert shares * 51 == pytest.approx([0, 0, 1, 11, 50, 51])


def test_tuning_and_reporting_share_no_seed_and_no_instance():
    for name in script.SETS:
        tune, report = sets.cases(name, "tune"), sets.cases(name, "report")
        assert max(c.seed for c in report) < 1000 <= min(c.seed for c in tune)
        if name != "samo" and name not in sets.OWN:  # some of those differ in their seeds alone
            assert not any((a.name, a.options) == (b.name, b.options) for a in tune for b in report)


def test_a_run_gives_the_hypervolume_of_its_feasible_designs():
    def three(oracle, rng):  # (0, 0) gives (0, 50); (5, 3) gives (136, 4); (0, 3) is infeasible
        oracle.evaluate(np.array([[0, 1], [0, 0], [1, 1]]))

    curve = curves.run("three", three, sets.cases("samo", "tune")[0], 4)
    assert curve.loss[0] == np.inf
    assert curve.loss[1:] == pytest.approx([0, -4 * 46 / 5005.5, -4 * 46 / 5005.5], abs=1e-4)


def test_curves_are_kept_and_ours_are_run_again_after_a_change(tmp_path, monkeypatch, capsys):
    pytest.importorskip("cocoex")
    words = ["random", "--sets", "bbob-2", "--only", "f8", "--runs", "1", "--out"]
    script.main([*words, str(tmp_path)])
    first = capsys.readouterr().out
    assert "| random against |" in first
    with patch.object(curves, "run", side_effect=AssertionError("run again")):
        script.main([*words, str(tmp_path)])
        assert capsys.readouterr().out.splitlines()[-3:] == first.splitlines()[-3:]
        monkeypatch.setattr(curves, "versions", lambda method: "changed")
        with pytest.raises(AssertionError, match="run again"):
            script.main([*words, str(tmp_path)])
