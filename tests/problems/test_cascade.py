"""The compressor cascade: its correlations, measured cascades, and the design problem."""

import runpy
from dataclasses import replace
from functools import partialmethod
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.problems.cascade.correlations import Cascade, correlations
from surrobench.problems.cascade.measurements import Measurements, read_measurements

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(ROOT / "problems/compressor-cascade/measured.py")
NAMES = ["camber", "solidity", "inlet_angle", "attack"]
WORKED = [  # the inputs; i*, δ, D, ω, turning
    ((0.4, 1, 30, 9), (1.55897, 2.54008, 1.39277, 0.01040, 11.51242)),
    ((1.2, 0.5, 60, 7), (-8.46226, 14.14352, 1.54920, 0.00834, 7.93617)),
    ((0.8, 1.25, 50, 15), (2.07378, 5.61771, 1.73323, 0.01746, 19.46772)),
]
DESIGNS = pd.DataFrame({"camber": [0.6, 1.0], "solidity": [0.9, 1.2], "attack": [10.0, 13.0]})


def rig(extra_deviation=lambda points: points.solidity + points.attack / 10, loss_factor=1.5):
    """A table of 12 cascades that depart from the correlations in a known way."""
    rows = product((0.4, 1.2), (0.75, 1.25), (45.0, 55.0, 65.0), (4.0, 8.0, 12.0, 16.0))
    points = Cascade(*np.array(list(rows)).T)
    outlet = points.ideal_outlet_angle + points.deviation() + extra_deviation(points)
    tan_1, tan_2 = np.tan(np.radians([points.inlet_angle, outlet]))
    # The force on a blade, from the change of momentum and of pressure over one pitch.
    loss, axial = loss_factor * points.loss(), np.cos(np.radians(points.inlet_angle)) ** 2
    along_axis = (axial * (tan_1**2 - tan_2**2) - loss) / points.solidity
    along_pitch = 2 * axial * (tan_1 - tan_2) / points.solidity
    mean = np.arctan((tan_1 + tan_2) / 2)
    cl = along_pitch * np.cos(mean) + along_axis * np.sin(mean)
    cd = along_pitch * np.sin(mean) - along_axis * np.cos(mean)
    return pd.DataFrame(vars(points) | {"cl": cl, "cd": cd})


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "rig.csv", index=False)
        return tmp_path / "rig.csv"

    return save


@pytest.fixture
def naca(public_data):
    return public_data / "tables/naca65_cascades.csv"


@pytest.mark.parametrize(("given", "expected"), WORKED)
def test_worked_values(given, expected):
    design = dict(zip(NAMES, np.array(given, dtype=float)[:, None], strict=True))
    cascade, outputs = Cascade(**design), sb.problem("compressor-cascade").simulate(design).outputs
    found = cascade.design_incidence, cascade.deviation(), outputs["diffusion"], cascade.loss()
    np.testing.assert_allclose(np.ravel([*found, outputs["turning"]]), expected, atol=6e-6)


def test_the_correlations_take_either_angle():
    cascade = Cascade(*np.array([given for given, _ in WORKED]).T)
    fixed = cascade.camber, cascade.solidity, cascade.inlet_angle
    for angle in ({"attack": cascade.attack}, {"off_design": cascade.off_design}):
        found = correlations(*fixed, **angle)
        np.testing.assert_allclose(found["deviation"], [v[1] for _, v in WORKED], atol=6e-6)


@pytest.mark.parametrize(("attack", "worse"), [(7.0, -4), (17.0, 4)])
def test_loss_is_that_of_the_worse_side_with_the_blades_fixed(attack, worse):
    problem = sb.problem("compressor-cascade", inlet_angle=45)
    found = problem.evaluate({"camber": [1.0], "solidity": [1.5], "attack": [attack]})
    swung = Cascade(*np.array([[1.0], [1.5], [45 + worse], [attack + worse]]))
    assert found["loss"][0] == pytest.approx(swung.loss()[0])


def test_only_the_default_problem_has_the_front_and_its_designs_give_it(saved):
    problem = sb.problem("compressor-cascade")
    shipped = pd.read_csv(ROOT / "src/surrobench/problems/fronts/compressor-cascade.csv")
    found = problem.evaluate(shipped[list(DESIGNS)])
    np.testing.assert_allclose(found[["turning", "loss"]], problem.front, rtol=1e-6)
    assert found["diffusion"].max() == pytest.approx(2, abs=1e-6)
    assert sb.problem("compressor-cascade", inlet_angle=54).front is None
    assert sb.problem("compressor-cascade", measurements=saved(rig())).front is None


def test_forces_give_back_the_deviation_and_the_loss(saved):
    measured = read_measurements(saved(rig()))
    points = measured.points
    expected = points.deviation() + points.solidity + points.attack / 10
    np.testing.assert_allclose(measured.outputs["deviation"], expected)
    np.testing.assert_allclose(np.exp(measured.outputs["log_loss"]), 1.5 * points.loss())


def test_measurements_correct_the_design_problem(saved):
    problem = sb.problem("compressor-cascade", measurements=saved(rig()))
    plain, found = sb.problem("compressor-cascade").evaluate(DESIGNS), problem.evaluate(DESIGNS)
    expected = plain["turning"] - DESIGNS["solidity"] - DESIGNS["attack"] / 10
    np.testing.assert_allclose(found["turning"], expected, atol=0.1)
    np.testing.assert_allclose(found["loss"], 1.5 * plain["loss"], rtol=1e-3)
    assert (found["diffusion"] < plain["diffusion"]).all()
    notes = " ".join(problem.notes)
    assert "two values of camber" in notes
    assert "solidity from 0.5 to 1.5, and the measurements from 0.75 to 1.25" in notes
    assert "takes inlet_angle" not in notes


def test_every_point_is_tested_once_and_never_beside_its_own_cascade(saved):
    problem = sb.problem(
        "measured-cascades", measurements=saved(rig().sample(frac=1, random_state=0))
    )
    (split,) = problem.splits(np.random.default_rng(0))
    tested = []
    for fold in split.folds:
        train, test = (set(zip(*(part[k] for k in NAMES[:3]), strict=True)) for part in fold)
        assert (len(train), len(test), train & test) == (11, 1, set())
        tested += zip(*(fold[1][k] for k in NAMES), strict=True)
    assert len(tested) == len(set(tested)) == 48


def test_an_edited_table_is_studied_again(saved, run_study):
    def error(table):
        problem = {"name": "measured-cascades", "measurements": str(saved(table))}
        results = run_study(problems=[problem], surrogates=["linear"], outputs=["deviation"])
        return results.runs["rmse"].item()

    assert error(rig(lambda points: 3 * np.sin(points.attack))) > error(rig()) + 0.1


@pytest.mark.parametrize("name", ["compressor-cascade", "measured-cascades"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="cd"), "cd"),
        (lambda t: t.assign(cd=t["cd"].mask(t.index == 3)), "row 5, column 'cd': an empty cell"),
        (lambda t: t.assign(camber=10 * t["camber"]), "'camber': 4.0 is not a number from 0 to 3"),
        (lambda t: t.assign(inlet_angle=np.radians(t["inlet_angle"])), "from 10 to 80"),
        (lambda t: t.assign(cl=2 * t["cl"]), "inlet dynamic pressure"),
        (lambda t: t.assign(cl=3.0), "inlet dynamic pressure"),
        (lambda t: t[:8], "3 cascades or more"),
        (lambda t: pd.concat([t] * 42), "the most is 2,000"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(saved, name, spoil, message):
    with pytest.raises(sb.InputError, match=f"rig.csv: .*{message}"):
        sb.problem(name, measurements=saved(spoil(rig())))


def test_a_cascades_own_values_do_not_reach_its_prediction_by_the_chosen_model(saved):
    noise = np.random.default_rng(0).normal(0, 0.3, 48)
    measured = read_measurements(saved(rig(lambda points: noise).query("inlet_angle < 60")[:20]))
    first = measured.cascades == 0
    moved = replace(measured, outputs={"deviation": measured.outputs["deviation"] + 9 * first})
    before, after = (SCRIPT["chosen"](each, "deviation") for each in (measured, moved))
    np.testing.assert_allclose(after[first] - before[first], 9)
    assert not np.allclose(after[~first], before[~first])


def test_the_share_removed_is_of_the_rmse_and_its_interval_resamples_cascades():
    found = SCRIPT["removed"](np.repeat([1.0, 7.0], 50), np.full(100, 10.0), np.repeat([0, 1], 50))
    assert found == pytest.approx({"rmse": 5, "removed": 50, "low": 30, "high": 90})


def test_the_correlations_against_nacas_measurements(naca):
    measured = read_measurements(naca)
    errors = {k: measured.outputs[k] - v for k, v in measured.points.predicted().items()}
    near = errors["deviation"][np.abs(measured.points.off_design) <= 3]
    assert (len(near), len(set(measured.cascades))) == (82, 32)
    found = [np.sqrt(np.mean(each**2)) for each in (*errors.values(), near)]
    assert found == pytest.approx([1.56, 0.380, 0.73], abs=0.005)


def test_corrected_removes_much_of_their_error_on_cascades_that_it_has_not_seen(naca, monkeypatch):
    monkeypatch.setattr(Measurements, "folds", partialmethod(Measurements.folds, 8))  # not 32
    errors = SCRIPT["errors_of"](read_measurements(naca), "deviation", "attack", [])["corrected"]
    assert np.sqrt(np.mean(errors**2)) < 0.55 * 1.56


def test_a_study_can_correct_the_correlations(saved, run_study):
    problem = {"name": "measured-cascades", "measurements": str(saved(rig()))}
    model = "surrobench.problems.cascade.correlations:correlations"
    corrected = {"name": "corrected", "model": model, "batched": True}
    runs = run_study(problems=[problem], surrogates=[corrected], outputs=["deviation"]).runs
    assert runs["rmse"].item() < 0.01
