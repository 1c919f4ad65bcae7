import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process.kernels import Matern

import surrobench as sb
from surrobench.simulators.draw import drawn, random_field
from surrobench.study.case import cases_of

FILE = """
table = "runs.csv"
surrogate = "{surrogate}"
[variables]
x = {{ low = 0, high = 1 }}
y = {{ low = 0, high = 1 }}
[objectives]
f = "min"
"""
RNG = np.random.default_rng(0)
ROWS, FRESH = (pd.DataFrame(RNG.random((n, 2)), columns=["x", "y"]) for n in (40, 300))


def smooth(table):
    return np.sin(3 * table["x"]) + table["y"] ** 2


def rugged(table):
    return smooth(table) + 0.2 * np.sin(90 * table["x"]) * np.sin(70 * table["y"])


@pytest.fixture
def emulate(tmp_path):
    def emulate(table, surrogate="gp"):
        table.to_csv(tmp_path / "runs.csv", index=False)
        (tmp_path / "p.toml").write_text(FILE.format(surrogate=surrogate))
        return sb.problem(tmp_path / "p.toml")

    return emulate


def values(problem, designs=FRESH):
    return problem.evaluate(designs[["x", "y"]])["f"].to_numpy()


def test_a_field_has_the_matern_covariance():
    X, rng = np.array([[0, 0], [0.1, 0], [0.2, 0.2], [1, 1]]), np.random.default_rng(0)
    samples = np.array([random_field(2, 1.5, 0.3, rng)(X) for _ in range(3000)])
    assert np.cov(samples.T) == pytest.approx(Matern(0.3, nu=1.5)(X), abs=0.08)


@pytest.mark.parametrize("surrogate", ["gp", "quadratic"])
@pytest.mark.parametrize("truth", [smooth, rugged])
def test_draws_stray_from_the_best_estimate_about_as_the_truth_does(emulate, surrogate, truth):
    problem = emulate(ROWS.assign(f=truth), surrogate)
    best = values(problem)
    strays = np.median([np.abs(values(drawn(problem, seed)) - best) for seed in range(8)])
    assert 1 / 3 < strays / np.median(np.abs(truth(FRESH) - best)) < 3
    assert np.array_equal(values(drawn(problem, 1)), values(drawn(problem, 1)))
    assert not drawn(problem, 1).noisy and np.array_equal(best, values(problem))


def test_rugged_data_give_draws_with_local_minima_and_smooth_data_do_not(emulate):
    line = pd.DataFrame({"x": 0.5, "y": np.linspace(0.3, 0.9, 300)})

    def turns(truth):
        problem = emulate(ROWS.assign(f=truth))
        slopes = np.diff([values(drawn(problem, seed), line) for seed in range(5)])
        return np.sum(np.diff(np.sign(slopes)) != 0)

    assert turns(smooth) == 0 and turns(rugged) >= 10


def test_repeats_that_differ_give_noise_of_their_size(emulate):
    table = pd.concat([ROWS, ROWS])
    problem = emulate(table.assign(f=smooth(table) + np.random.default_rng(1).normal(0, 0.1, 80)))
    draw, same = drawn(problem, 0), FRESH.iloc[[0] * 300]
    assert draw.noisy and values(draw, same).std() == pytest.approx(0.1, rel=0.4)
    assert np.ptp(values(problem, same)) < 1e-9


@pytest.mark.parametrize("mark", [{"f": 1e30}, {"f": np.nan, "failure": "diverged"}])
def test_draws_fail_where_the_table_did_and_the_best_estimate_never(emulate, mark):
    table = ROWS.assign(f=smooth, failure="")
    table.loc[table["x"] > 0.7, list(mark)] = list(mark.values())
    table = pd.concat([table, pd.DataFrame([{"x": np.nan, "y": 0.5, **mark}])])
    problem = emulate(table)
    failed = np.isnan([values(drawn(problem, seed)) for seed in range(4)])
    assert failed[:, FRESH["x"] > 0.85].mean() > 0.9 and failed[:, FRESH["x"] < 0.55].mean() < 0.05
    assert (failed[0] != failed[1]).any() and not np.isnan(values(problem)).any()


def test_a_study_on_a_table_runs_on_draws_and_ranks_within_each_seed(emulate, tmp_path):
    emulate(ROWS.assign(f=rugged))
    study = sb.Study(
        problems=[tmp_path / "p.toml"], strategies=["grid", "random"], budget=4, seeds=5
    )
    results = sb.run(study, tmp_path / "out", jobs=1, report=False, quiet=True)
    best = results.runs.pivot(index="seed", columns="method", values="best")
    assert best["grid"].nunique() == 5
    ahead = "grid" if (best["grid"] < best["random"]).sum() > 2 else "random"
    assert sb.standings(results)[0].leader == results.summary()["method"][0] == ahead


def test_a_table_that_is_declared_noisy_has_noisy_draws(emulate, tmp_path):
    emulate(ROWS.assign(f=rugged))
    entries = [{"name": tmp_path / "p.toml", "noisy": each} for each in (False, True)]
    cases = cases_of(sb.Study(problems=entries))
    readings = [values(case.drawn(0), FRESH.iloc[[0, 0]]) for case in cases]
    assert [np.ptp(each) > 1e-6 for each in readings] == [False, True]
