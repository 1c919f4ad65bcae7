import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import surrobench as sb
from surrobench.core.errors import InputError, Unsuitable
from surrobench.surrogates.fields import basis, spline
from surrobench.surrogates.fields.basis import decompose
from surrobench.surrogates.fields.spline import Spline

T = np.linspace(0, 1, 50)


def waves(runs, seed=0):
    X = np.random.default_rng(seed).random((runs, 2))
    return X, (1 + X[:, :1]) * np.sin(3 * T + 2 * X[:, 1:])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_singular_values_match_a_worked_example():
    pairs = ((800, 2), (900, 4), (1000, 3), (700, 6))
    Y = np.array([20 + a * (1 - np.exp(-k * T)) for a, k in pairs])
    assert decompose(Y, False).singular_values[:2] == pytest.approx([9335.273, 515.585], abs=1e-3)
    centred = decompose(Y).singular_values
    assert centred[0] ** 2 / np.sum(centred**2) == pytest.approx(0.882028, abs=1e-6)
    assert [len(decompose(Y, False, energy=e).modes) for e in (0.996, 0.997)] == [1, 2]


@pytest.mark.parametrize("shape", [(8, 100), (30, 6)])
def test_modes_are_the_signed_singular_vectors_whatever_the_blocks(shape, monkeypatch):
    monkeypatch.setattr(basis, "BLOCK", 70)
    Y = 1e6 + np.random.default_rng(0).normal(size=shape)
    found = decompose(Y, modes=3)
    _, sigma, Vt = np.linalg.svd(Y - Y.mean(axis=0))
    assert np.abs(found.modes @ Vt[:3].T) == pytest.approx(np.eye(3), abs=1e-8)
    assert (found.modes.max(axis=1) > -found.modes.min(axis=1)).all()
    missed = Y - found.expand(found.coefficients(Y))
    assert np.sum(missed**2) == pytest.approx(np.sum(sigma[3:] ** 2))
    assert found.leftover == pytest.approx(np.mean(missed**2, axis=0))


@pytest.mark.parametrize(
    ("kernel", "degree", "power"),
    [("linear", 0, 1), ("thin_plate_spline", 1, 2), ("cubic", 1, 3), ("quintic", 2, 5)],
)
def test_spline_agrees_with_scipy_and_with_refitting(kernel, degree, power, monkeypatch):
    monkeypatch.setattr(spline, "_tune", lambda *_: np.array([0, 0, power, -40]))
    (X, Y), (Z, _) = waves(24), waves(9, seed=1)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    fitted = Spline(X, Y, degree, run=2)
    scipy = RBFInterpolator(X, Y, kernel=kernel, degree=degree)
    assert fitted.predict(Z) == pytest.approx(scipy(Z), abs=1e-6)
    without = RBFInterpolator(X[2:], Y[2:], kernel=kernel, degree=degree)
    assert fitted.held_out[:2] == pytest.approx(Y[:2] - without(X[:2]), abs=1e-6)
    assert fitted.predict(X, True)[1].max() < 1e-2 * fitted.predict(Z, True)[1].max()


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_the_gradient_of_the_deviance_is_exact(degree, monkeypatch):
    seen, minimize = [], spline.minimize
    monkeypatch.setattr(
        spline, "minimize", lambda f, *a, **k: seen.append(f) or minimize(f, *a, **k)
    )
    Spline(*waves(20), degree)
    at = np.array([0.3, -0.2, spline.POWERS[degree][1] + 0.1, -6])
    by_differences = approx_fprime(at, lambda p: seen[0](p)[0], 1e-6)
    assert seen[0](at)[1] == pytest.approx(by_differences, rel=1e-3, abs=1e-5)


BOOTSTRAPPED = make_pipeline(PolynomialFeatures(2), LinearRegression())


@pytest.mark.parametrize("regressor", [None, "gp", "quadratic", BOOTSTRAPPED])
def test_bands_hold_most_unseen_values_without_being_idle(regressor):
    (X, Y), (Z, true) = waves(30), waves(200, seed=1)
    mean, std = sb.surrogate("pod", regressor=regressor).fit(X, Y).predict(Z, return_std=True)
    assert rms(mean - true) < 0.06 * true.std()
    assert np.mean(np.abs(mean - true) < 1.96 * std) > 0.8
    assert rms(std) < 6 * rms(mean - true)


def test_a_misspelt_regressor_is_refused_before_fitting():
    with pytest.raises(sb.InputError, match="did you mean 'gp'"):
        sb.surrogate("pod", regressor="gpp")


def test_the_band_includes_what_the_modes_miss():
    X, Y = waves(30)
    mean, std = sb.surrogate("pod", modes=1).fit(X, Y).predict(X, return_std=True)
    assert rms(std) == pytest.approx(rms(mean - Y), rel=0.05)


def test_noise_is_smoothed_and_cross_validation_drops_its_modes():
    (X, Y), (Z, true) = waves(60), waves(100, seed=1)
    noisy = Y + 0.1 * np.random.default_rng(2).normal(size=Y.shape)
    assert rms(sb.surrogate("pod").fit(X, noisy).predict(Z) - true) < 0.055
    assert sb.surrogate("pod", regressor="quadratic", modes="cv").fit(X, noisy).modes_ == 2


def test_a_basis_a_probe_gives_each_its_own_shape():
    X, _ = waves(10)
    y = np.stack([np.outer(X[:, 0], T), np.outer(X[:, 1], np.cos(9 * T))], axis=-1)
    own, shared = (
        sb.surrogate("pod", regressor="linear", modes=1, basis=each).fit(X, y).predict(X)
        for each in ("per-probe", "shared")
    )
    assert own == pytest.approx(y, abs=1e-9)
    assert rms(shared - y) > 0.05


@pytest.mark.parametrize("regressor", [None, "gp"])
def test_constant_snapshots_inputs_and_repeated_runs(regressor):
    X, Y = waves(15)
    pod = sb.surrogate("pod", regressor=regressor)
    mean, std = pod.fit(X, np.full((15, 7), 0.1)).predict(X, return_std=True)
    assert (mean, std) == (pytest.approx(0.1), pytest.approx(0, abs=1e-12))
    X, Y = np.c_[X, np.ones(15)][[0, *range(15)]], Y[[0, *range(15)]]
    assert pod.fit(X, Y).predict(X) == pytest.approx(Y, abs=0.01)


def test_units_of_inputs_and_outputs_do_not_matter():
    (X, Y), (Z, _) = waves(30), waves(5, seed=1)
    scaled = sb.surrogate("pod").fit(X * [1e6, 1e-6] + [5, 0], 1e-9 * Y)
    expected = sb.surrogate("pod").fit(X, Y).predict(Z)
    assert 1e9 * scaled.predict(Z * [1e6, 1e-6] + [5, 0]) == pytest.approx(expected, abs=1e-4)


def test_refusals():
    X, Y = waves(spline.MAX_POINTS + 1)
    with pytest.raises(Unsuitable, match="3,000"):
        sb.surrogate("pod").fit(X, Y)
    with pytest.raises(ValueError, match="a row is a run"):
        sb.surrogate("pod").fit(X[:9], Y[:9].T)
    with pytest.raises(InputError, match="modes"):
        sb.surrogate("pod", modes=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fitting_needs_little_more_memory_than_the_modes(dtype, monkeypatch):
    monkeypatch.setattr(basis, "BLOCK", 50_000)
    rng, pod = np.random.default_rng(0), sb.surrogate("pod")
    X, Y = rng.random((40, 2)), rng.random((40, 50_000), dtype=dtype)
    tracemalloc.start()
    pod.fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pod.modes_ == 39
    assert peak < 1.5 * Y.nbytes


def test_ezyrb_is_the_thin_plate_spline_of_the_snapshots():
    pytest.importorskip("ezyrb")
    (X, Y), (Z, _) = waves(12), waves(5, seed=1)
    assert sb.surrogate("ezyrb").fit(X, Y).predict(Z) == pytest.approx(RBFInterpolator(X, Y)(Z))


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("thermal_block", "snapshots"),
        ("airfoil_transonic", "snapshots_p_airfoil"),
        ("airfoil_transonic", "snapshots_wn_airfoil"),
    ],
)
def test_no_worse_than_the_thin_plate_spline_on_public_snapshots(folder, file):
    if "SURROBENCH_TEST_DATA" not in os.environ:
        pytest.skip("SURROBENCH_TEST_DATA is not set")
    data = Path(os.environ["SURROBENCH_TEST_DATA"], "snapshots", folder)
    X, Y = np.load(data / "params.npy"), np.load(data / f"{file}.npy")
    X, folds = X / np.ptp(X, axis=0), KFold(8, shuffle=True, random_state=0)
    ours = cross_val_predict(sb.surrogate("pod"), X, Y, cv=folds) - Y
    theirs = np.vstack([RBFInterpolator(X[a], Y[a])(X[b]) - Y[b] for a, b in folds.split(X)])
    assert rms(ours) <= rms(theirs)
