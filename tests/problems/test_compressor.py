import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.interpolate import RBFInterpolator

import surrobench as sb
from surrobench.problems.compressor import SPEEDS, limits, speed_lines
from surrobench.report.build import chapters

SCRIPT = Path(__file__).parents[2] / "problems/compressor-surge/surge.py"


def test_worked_points_and_the_inverse_map():
    points = pd.DataFrame({"flow": [1, 0.72, 0.5, 1.1], "speed": [1, 0.8, 1, 0.7]})
    found = sb.problem("compressor-map").evaluate(points)
    expected = [[3.649158, 0.884877], [2.407196, 0.865957]]
    np.testing.assert_allclose(found[["pressure_ratio", "efficiency"]][:2], expected, atol=1e-6)
    assert found["failure"].tolist() == ["", "", "surge", "choke"]
    back = sb.problem("compressor-map", predict="flow").evaluate(found[:2].drop(columns="flow"))
    np.testing.assert_allclose(back["flow"], [1, 0.72])


def test_surge_and_choke():
    surge = [0.4872, 0.5644, 0.6396, 0.6865, 0.7507, 0.8171, 0.8849, 0.9532]
    choke = [0.5183, 0.6466, 0.7861, 0.8576, 0.9288, 0.9985, 1.0656, 1.1292]
    np.testing.assert_allclose([limits(n) for n in SPEEDS], np.c_[surge, choke], atol=6e-5)
    assert speed_lines(15)["pressure_ratio"][[0, -1]] == pytest.approx([1.6389, 2.6959], abs=1e-4)


def test_the_tasks_give_the_worked_errors_of_a_thin_plate_spline():
    errors = []
    for split in sb.problem("compressor-map").splits(np.random.default_rng(0))[:2]:
        ((train, test),) = split.folds
        X, new = (np.c_[each["flow"], each["speed"]] for each in (train, test))
        spline = RBFInterpolator(X / np.ptp(X, axis=0), train["pressure_ratio"])
        errors.append(
            np.sqrt(np.mean((spline(new / np.ptp(X, axis=0)) - test["pressure_ratio"]) ** 2))
        )
    assert errors == pytest.approx([0.0316, 0.4535], abs=1e-4)


def test_the_map_shows_the_predicted_lines_where_they_belong(run_study):
    results = run_study(problems="compressor-map", surrogates="quadratic", seeds=1)
    blocks = chapters(results)["Problem: compressor-map"]
    figure = Figure()
    next(b for b in blocks if getattr(b, "foreign", False)).draw(figure)
    drawn = {line.get_label(): line for line in figure.axes[0].lines}
    inner = drawn["inner line left out: quadratic"]
    assert "surge line" in drawn
    assert inner.get_xdata()[[0, -1]] == pytest.approx(limits(0.85))
    assert inner.get_ydata()[[0, -1]] == pytest.approx([2.8716, 2.1851], abs=0.2)


@pytest.fixture(scope="module")
def surge():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


def test_the_simulated_flow_loses_stability_at_the_worked_throttle(surge):
    for throttle, stable in ((0.575, True), (0.553, False)):  # the boundary is 0.564262
        _, flow = surge.simulate(np.full(500, throttle), 3, np.random.default_rng(0))
        assert (flow[:, -100:].std() < 0.02) == stable


def test_both_detectors_warn_at_the_same_false_alarm_rate(surge):
    signals = surge.simulated(10, np.random.default_rng(0))
    assert 0.70 - 0.25 * np.median(signals.surge) / 2000 == pytest.approx(0.543, abs=0.005)
    found = surge.compare(signals, 0.01)
    assert found["false_alarms"].tolist() == pytest.approx([0.01, 0.01], rel=0.3)
    assert (found["least_s"] > 0.1).all()


def test_own_signal_with_a_known_onset(surge, tmp_path, capsys):
    rng = np.random.default_rng(0)
    steady, run = rng.normal(size=15_000), rng.normal(size=1000)
    run[150:] *= 30
    for name, values in {"steady": steady, "run": run}.items():
        pd.DataFrame({"p": values}).to_csv(tmp_path / f"{name}.csv")
    files = [f"--{name}={tmp_path / name}.csv" for name in ("steady", "run")]
    surge.main([*files, "--column=p", "--hertz=1000", "--surge-at=0.65"])
    warnings = [float(line.split(",")[2]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert warnings == pytest.approx([0.42, 0.42], abs=0.03)  # 0.5 s, less five windows
    with pytest.raises(SystemExit, match="2"):
        surge.main(files)
