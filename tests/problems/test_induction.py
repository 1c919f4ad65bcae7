from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import jv

import surrobench as sb
from surrobench.problems.induction import steel
from surrobench.problems.induction.physics import eddy_currents, heat
from surrobench.problems.induction.tooth import PROBES, TIP, tooth

# From an independent implementation of the same discrete scheme.
REFERENCE = pd.read_csv(Path(__file__).with_name("induction_reference.csv"))
INPUTS = ["frequency_khz", "power_kw", "time_s"]
CASE = (50e3, 50e3, 0.375)


@pytest.fixture(scope="module")
def history():
    return heat(tooth(), *CASE)


def test_probes_match_the_reference():
    designs = {name: REFERENCE[name].to_numpy(float)[::2] for name in INPUTS}
    outputs = sb.problem("induction-heating").simulate(designs).outputs
    expected = REFERENCE[list(PROBES)].to_numpy().reshape(5, 2, 14)
    nodes = list(PROBES.values())
    assert outputs["probes"][:, [99, 199]] == pytest.approx(expected, abs=0.005)
    assert outputs["field"][:, [4, 9]][..., nodes] == pytest.approx(expected, abs=0.005)
    assert outputs["final_field"][:, nodes] == pytest.approx(expected[:, 1], abs=0.005)
    assert np.transpose([outputs[k] for k in PROBES]) == pytest.approx(expected[:, 1], abs=0.005)


def test_mesh_has_the_stated_size():
    mesh = tooth()
    assert (len(mesh.nodes), len(mesh.triangles)) == (1519, 2880)
    assert mesh.volume.sum() == pytest.approx(37.0769e-6, rel=1e-5)
    assert mesh.length.sum() == pytest.approx(7.2292e-3, rel=1e-5)


@pytest.mark.parametrize(
    ("frequency", "heat_error", "field_error"),
    [(10e3, 0.005e-2, 0.0014), (50e3, -0.028e-2, 0.0033), (250e3, -0.195e-2, 0.0105)],
)
def test_round_bar_converges_to_the_bessel_solution(frequency, heat_error, field_error):
    rho = steel.resistivity(20.0)
    kappa = np.sqrt(-2j * np.pi * frequency * steel.permeability(20.0) / rho)
    exact = -np.pi / 44 * rho * TIP * (kappa * jv(1, kappa * TIP) / jv(0, kappa * TIP)).real

    def errors(bar):
        H, joule = eddy_currents(bar, frequency, np.full(len(bar.area), 20.0))
        bessel = jv(0, kappa * np.hypot(*bar.nodes.T)) / jv(0, kappa * TIP)
        return np.array([joule.sum() / exact - 1, np.abs(H - bessel).max()])

    coarse, fine = errors(tooth(root=TIP)), errors(tooth(60, 96, TIP))
    assert coarse == pytest.approx([heat_error, field_error], rel=0.1)
    assert coarse / fine == pytest.approx([3.8, 3.8], abs=0.3)


def test_energy_is_conserved(history):
    mesh, (_, power, time) = tooth(), CASE
    stored = steel.DENSITY * mesh.volume @ (steel.enthalpy(history[-1]) - steel.enthalpy(20.0))
    lost = time / 200 * (steel.surface_loss(history[:-1, :31]) @ mesh.length).sum()
    assert stored + lost == pytest.approx(power * time / 0.44, rel=1e-10)
    assert 0.0015 < lost / stored < 0.0044


def test_time_steps_converge_at_first_order(history):
    half, double = (heat(tooth(), *CASE, steps)[-1] for steps in (100, 400))
    nodes = list(PROBES.values())
    before, after = (np.abs(other - history[-1])[nodes].max() for other in (half, double))
    assert after < 1.9
    assert before / after == pytest.approx(2, abs=0.2)


def test_a_mesh_twice_as_fine_moves_the_probes_little():
    j, i = np.divmod(list(PROBES.values()), 31)
    coarse = heat(tooth(), *CASE, steps=40)[-1, 31 * j + i]
    fine = heat(tooth(60, 96), *CASE, steps=40)[-1, 61 * 2 * j + 2 * i]
    assert 0 < np.abs(fine - coarse).max() < 2.5


def test_hardening_has_feasible_cold_and_through_heated_designs():
    designs = pd.DataFrame([[167, 62, 0.33], [60, 50, 0.37], [105, 63, 0.475]], columns=INPUTS)
    found = sb.problem("induction-hardening").evaluate(designs)
    assert list(found["coldest_surface"] >= 850) == [True, False, True]
    assert list(found["core"] <= 400) == [True, True, False]
    assert found["unevenness"].idxmin() == 0


def test_benchmark_designs_share_one_unseen_test_set():
    splits = sb.problem("induction-heating", protocol="benchmark").splits(np.random.default_rng(0))
    trains, tests = zip(*(map(pd.DataFrame, split.folds[0]) for split in splits), strict=True)
    assert len(pd.concat([*trains, *tests]).drop_duplicates()) == 5 * 12 + 30
    assert tests[0].iloc[0].tolist() == pytest.approx([50, 45, 0.3])  # Halton's (1/2, 1/3, 1/5)


def test_the_papers_runs_are_each_held_out_once():
    (split,) = sb.problem("induction-heating", protocol="paper").splits(np.random.default_rng(0))
    held = [set(test["time_s"]) for _, test in split.folds]
    runs = set.union(*held)
    assert len(runs) == 15
    assert [runs - set(train["time_s"]) for train, _ in split.folds] == held
