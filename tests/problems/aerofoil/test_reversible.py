from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.problems.aerofoil import geometry
from surrobench.problems.aerofoil.neural import kulfan_parameters
from surrobench.problems.aerofoil.polar import ANGLES, performance

HERE = Path(__file__).parent
CENTRE = {"t": [0.105], "r": [0.0075], "s": [1.025], "c1": [0.04], "c2": [0.02], "c3": [0.02]}


def test_the_geometry_matches_worked_values():
    for _, row in pd.read_csv(HERE / "geometry_values.csv").iterrows():
        if row["outline"] == "full":
            found = np.ravel(geometry.surfaces(row, np.array([row["x"]])))
        else:
            found = np.array(geometry.solver_section(row))[
                :, abs(geometry.STATIONS - row.x).argmin()
            ]
        assert found == pytest.approx([row["y_upper"], row["y_lower"]], abs=1e-9)
    fit = kulfan_parameters(*geometry.solver_section(CENTRE))[:, 0]
    assert fit[[0, 16, 17]] == pytest.approx([0.121902, 0.152885, 0.034349], abs=1e-6)


def test_a_half_turn_gives_the_same_shape():
    problem = sb.problem("reversible-aerofoil")
    for _, design in pd.DataFrame(problem.decode(np.eye(6))).iterrows():
        points = problem.outline(design)[:-1]
        np.testing.assert_allclose(np.roll([1, 0] - points, 80, axis=0), points, atol=1e-12)


def test_the_objectives_match_48_worked_shapes():
    expected = pd.read_csv(HERE / "neuralfoil_values.csv")
    found = sb.problem("reversible-aerofoil").evaluate(expected[list(CENTRE)])
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-3, rtol=0)


def test_a_lift_out_of_reach_fails_that_design_alone():
    thin = {"t": 0.08, "r": 0.003, "s": 0.85, "c1": 0.0, "c2": 0.0, "c3": 0.0, "re": 3e5}
    found = sb.problem("reversible-aerofoil").evaluate(pd.DataFrame(thin | {"cls": [0.9, 0.3]}))
    assert list(found["failure"]) == ["lift_not_reached", ""]
    assert list(found["efficiency"].isna()) == [True, False]


def test_the_polar_of_naca_2412_gives_its_worked_values():
    found = performance(*pd.read_csv(HERE / "naca2412_polar.csv").to_numpy().T, 0.5)
    assert found[:2] == pytest.approx((83.65, 13.47), abs=0.005)


LIFT = np.where(ANGLES < 16, 1.2 - 0.004 * (ANGLES - 12.2) ** 2 * np.where(ANGLES < 8, 1.5, 1), 2)


def test_stall_is_the_first_peak_even_across_a_missing_angle():
    kept = ANGLES != 12.5
    found = performance(ANGLES[kept], LIFT[kept], np.full(48, 0.01), 0.5)
    assert (found.efficiency, found.design_angle + found.stall_margin) == pytest.approx((50, 12.2))


@pytest.mark.parametrize(
    ("kept", "cls", "reason"),
    [
        (ANGLES < 0, 0.5, "no_polar"),
        (ANGLES < 13.5, 0.5, "no_stall"),  # lift has not yet fallen by 0.01
        (ANGLES > 12, 0.5, "no_stall"),  # it only falls
        (abs(ANGLES - 13.25) > 1, 0.5, "gap_at_stall"),
        (ANGLES < 99, 1.3, "lift_not_reached"),
        (ANGLES > 3, 0.5, "gap_at_design"),
        (abs(ANGLES - 1.5) > 0.7, 0.5, "gap_at_design"),
    ],
)
def test_each_failure_has_its_reason(kept, cls, reason):
    found = performance(ANGLES[kept], LIFT[kept], np.full(kept.sum(), 0.01), cls)
    assert found.failure == reason and np.isnan(found[:3]).all()


@pytest.mark.parametrize(
    ("case", "ideal", "nadir", "hypervolume"),
    [
        ("A", (44.24, 14.49), (16.50, 5.43), 0.852),
        ("B", (51.71, 11.06), (36.76, 4.01), 0.913),
        ("C", (53.01, 13.35), (29.39, 6.44), 0.903),
        ("D", (58.02, 15.16), (20.24, 5.74), 0.931),
        ("E", (62.79, 12.08), (42.71, 5.96), 1.012),
    ],
)
def test_each_front_is_as_good_as_20_000_calls_of_nsga2(case, ideal, nadir, hypervolume):
    front = sb.problem("reversible-aerofoil", case=case).front
    scaled = (front - ideal) / np.subtract(nadir, ideal)
    assert moocore.hypervolume(scaled, ref=[1.1, 1.1]) >= hypervolume


def test_the_front_follows_the_conditions_however_they_are_given():
    by_value = sb.problem("reversible-aerofoil", re=675_000, cls=0.3)
    np.testing.assert_array_equal(by_value.front, sb.problem("reversible-aerofoil", case="A").front)
    other = sb.problem("reversible-aerofoil", case="A", cls=0.4)
    assert other.front is None and other.constants == {"re": 6.75e5, "cls": 0.4}
    with pytest.raises(sb.InputError, match="cls"):
        sb.problem("reversible-aerofoil", cls=0)


def test_on_xfoil_it_is_costly_and_borrows_scales_but_no_front():
    problem = sb.problem("reversible-aerofoil", solver="xfoil")
    assert problem.front is None and not problem.cheap
    assert problem.ideal == pytest.approx([53.3, 13.4], abs=0.1)
    assert sb.problem("reversible-aerofoil", solver="xfoil", cls=0.4).ideal is None
