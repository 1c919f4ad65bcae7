import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.legendre import legval
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, PairwiseKernel

from surrobench.core.errors import InputError, Unsuitable
from surrobench.surrogates.gp import tune
from surrobench.surrogates.gp.likelihood import loss
from surrobench.surrogates.gp.parameters import Parameters, make_layout
from surrobench.surrogates.gp.posterior import Posterior, solve, trend_basis
from surrobench.surrogates.gp.prior import make_prior
from surrobench.surrogates.gp.regressor import GaussianProcess, Kriging
from surrobench.surrogates.gp.warp import Warp

pytestmark = pytest.mark.filterwarnings("error")


def wavy(X):
    return np.sin(5 * X[:, 0]) + X[:, 1] ** 2


def points(count, dimension=2, seed=0):
    return np.random.default_rng(seed).random((count, dimension))


def error(model, f=wavy, dimension=2):
    X = points(300, dimension, seed=9)
    return np.sqrt(np.mean((model.predict(X) - f(X)) ** 2)) / f(X).std()


def plain_posterior(X, y, linear=False):
    """Lengths 0.4 and 0.7, a roughness of a half, a nugget of 1e-3, effects and no warp."""
    at = make_layout(2, effects=True, oblique=True)
    theta = np.zeros(at.size)
    theta[at.log_lengths], theta[at.log_nugget] = np.log([0.4, 0.7]), np.log(1e-3)
    theta[at.log_degree_variances], theta[at.direction] = np.log([2, 0.1, 0.3]), [1.5, -1]
    theta[at.log_input_variances] = np.log([1, 0.5])
    return Posterior(X, y, Parameters(theta, at), linear)


def test_posterior_is_scikit_learns_with_a_vague_constant():
    X, new = points(15), points(5, seed=1)
    ours = plain_posterior(X, wavy(X))

    def effects(a, b, gamma):
        """Of variance 2, 0.1 and 0.3 by degree and half that for x₂, by Legendre's polynomials."""
        terms = [legval(2 * a - 1, c) * legval(2 * b - 1, c) @ [1, 0.5, 0] for c in np.eye(4)[1:]]
        return np.dot(terms, [2 * 3, 0.1 * 5, 0.3 * 7]) / 2

    def extended(X):
        return np.column_stack([X, X @ [1.5, -1]])

    kernel = 0.5 * RBF([0.4, 0.7, 1]) + 0.5 * Matern([0.4, 0.7, 1], nu=2.5) + 1e6
    kernel += PairwiseKernel(metric=effects)
    theirs = GaussianProcessRegressor(kernel, alpha=1e-3, optimizer=None)
    mean, covariance = theirs.fit(extended(X), wavy(X)).predict(extended(new), return_cov=True)
    covariance *= ours.solved.variance
    assert np.allclose(ours.mean_and_std(new), [mean, np.sqrt(covariance.diagonal())], atol=1e-5)

    rng = np.random.default_rng(0)
    draws = np.array([ours.draw(new, rng) for _ in range(1500)])
    assert np.abs(np.cov(draws.T) - covariance).max() < 0.15 * covariance.max()


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("bend", [1e-5, -1.5, 2.0])
@pytest.mark.parametrize(("effects", "oblique"), [(True, True), (True, False), (False, True)])
def test_gradient_is_that_of_finite_differences(linear, bend, effects, oblique):
    X = points(20)
    u = (wavy(X) - wavy(X).min()) / np.ptp(wavy(X))
    prior = make_prior(2, "blend", True, True, effects, oblique)
    data = X, trend_basis(X, linear), u, prior, np.empty((4, 20, 20))
    theta = prior.mean + np.random.default_rng(0).normal(0, 0.5, prior.layout.size)
    theta[prior.layout.input_bends], theta[prior.layout.output_bend] = (bend, 0.7), bend
    expected = approx_fprime(theta, lambda theta: loss(theta, *data)[0], 1e-6)
    assert loss(theta, *data)[1] == pytest.approx(expected, rel=1e-3, abs=1e-3)


@given(st.floats(-8, 8))
def test_warp_rises_keeps_its_ends_and_can_be_undone(bend):
    warp, u = Warp(np.array(bend)), np.linspace(-1, 2, 31)
    assert (np.diff(warp(u)) > 0).all()
    assert warp(np.array([0.0, 1.0])) == pytest.approx([0, 1])
    assert warp.inverse(warp(u)) == pytest.approx(u, abs=1e-9)


@pytest.mark.parametrize("linear", [False, True])
def test_left_out_values_are_those_of_refitting(linear):
    X = points(12)
    y = wavy(X)
    expected = [
        plain_posterior(np.delete(X, i, 0), np.delete(y, i), linear).mean(X[[i]])[0]
        for i in range(len(X))
    ]
    assert plain_posterior(X, y, linear).left_out() == pytest.approx(expected, abs=1e-7)


def test_leave_one_out_foretells_the_test_error_in_the_users_units():
    X = points(60)
    y = 1000 * wavy(X) + np.random.default_rng(1).normal(0, 50, 60)
    residuals = GaussianProcess().fit(X, y).leave_one_out()
    assert 35 < residuals.std() < 80 and np.corrcoef(residuals, y - 1000 * wavy(X))[0, 1] > 0.7


@pytest.mark.parametrize("model", [GaussianProcess(), GaussianProcess(noisy=False), Kriging()])
def test_learns_an_exact_response(model):
    X = points(40)
    assert error(model.fit(X, wavy(X))) < 2e-3


def test_smooths_a_noisy_table_with_repeated_rows_and_covers_new_readings():
    rng, X = np.random.default_rng(1), np.repeat(points(40), 3, axis=0)
    model = GaussianProcess().fit(X, wavy(X) + rng.normal(0, 0.2, len(X)))
    new = points(1000, seed=2)
    mean, std = model.predict(new, return_std=True)
    assert error(model) < 0.15
    assert 0.88 < np.mean(np.abs(wavy(new) + rng.normal(0, 0.2, 1000) - mean) < 2 * std) < 0.99


def test_units_do_not_matter():
    X, scale = points(25), np.array([1e-9, 1e7])
    unit = GaussianProcess().fit(X, wavy(X)).predict(X / 2, return_std=True)
    own = GaussianProcess().fit(X * scale + scale, 1e12 * wavy(X))
    assert np.allclose(np.divide(own.predict(X / 2 * scale + scale, True), 1e12), unit, atol=1e-4)


def test_the_warp_tames_a_skewed_response():
    def skewed(X):
        return np.exp(3 * wavy(X))

    X = points(40)
    warped, straight = (GaussianProcess(warp=each).fit(X, skewed(X)) for each in (True, False))
    assert error(warped, skewed) < error(straight, skewed) / 1.5


def test_effects_carry_a_bowl_across_many_inputs():
    def bowl(X):
        return ((X - 0.4) ** 2).sum(axis=1) + 0.02 * wavy(X)

    X = points(40, 10)
    shrunk, bare = (GaussianProcess(effects=each).fit(X, bowl(X)) for each in (None, False))
    assert error(shrunk, bowl, 10) < error(bare, bowl, 10) / 3


def test_kriging_extrapolates_its_trend():
    X = points(20)
    model = Kriging().fit(X, 3 * X[:, 0] + 0.01 * wavy(X))
    assert model.predict([[50, 0.5]])[0] == pytest.approx(150, rel=0.05)


def test_constant_outputs_and_inputs():
    X = np.column_stack([points(20), np.full(20, 7.0)])
    mean, std = GaussianProcess().fit(X, np.full(20, 2.5)).predict(X / 2, return_std=True)
    assert (mean == 2.5).all() and (std == 0).all()
    for model in (GaussianProcess(), Kriging()):
        assert model.fit(X, wavy(X)).predict(X) == pytest.approx(wavy(X), abs=0.01)


def test_each_column_gets_its_own_model():
    X = points(20)
    Y = pd.DataFrame({"a": wavy(X), "b": X[:, 0] ** 3})
    both = GaussianProcess().fit(X, Y)
    alone = GaussianProcess().fit(X, Y["b"])
    assert np.allclose(np.array(both.predict(X / 2, True))[..., 1], alone.predict(X / 2, True))
    assert np.allclose(both.leave_one_out()[:, 1], alone.leave_one_out())


def test_the_nugget_grows_until_the_matrix_factorises():
    k = np.array([[1, 1.001], [1.001, 1]])  # its eigenvalues are 2.001 and −0.001
    L = solve(k, np.zeros(2), np.ones((2, 1)), np.array([0.0, 1.0]), np.empty((2, 2))).L
    assert 0.001 <= (L @ L.T)[0, 0] - 1 <= 0.0101


def test_a_warm_start_needs_fewer_factorisations(monkeypatch):
    calls = []
    monkeypatch.setattr(tune, "loss", lambda *data: calls.append(1) or loss(*data))
    X = points(41)
    model = GaussianProcess(warm_start=True).fit(X[:40], wavy(X[:40]))
    cold = len(calls)
    assert error(model.fit(X, wavy(X))) < 2e-3 and len(calls) - cold < cold / 2


def test_refuses_too_many_rows():
    with pytest.raises(Unsuitable, match="at most 5,000 points"):
        GaussianProcess().fit(points(100_000), np.arange(100_000))


@pytest.mark.parametrize(
    "option", [{"trend": "quadratic"}, {"kernel": "cubic"}, {"warp": "no"}, {"noisy": "false"}]
)
@pytest.mark.parametrize("kind", [GaussianProcess, Kriging])
def test_refuses_an_impossible_option_however_it_is_set(kind, option):
    X = points(10)
    for model in kind(**option), kind().set_params(**option):
        for fit in model.fit, model.process:
            with pytest.raises(InputError, match=f"option {next(iter(option))} = "):
                fit(X, wavy(X))


def test_finds_the_few_inputs_that_matter():
    def sparse(X):
        return 8 * (X[:, 3] - 0.5) ** 3 - X[:, 3] + (X[:, 7] - X[:, 12]) ** 2

    X = points(70, 20)
    assert error(GaussianProcess().fit(X, sparse(X)), sparse, 20) < 0.03


def test_an_oblique_direction_fills_in_between_the_lines_of_a_map():
    def ridge(X):
        return np.sin(9 * (X[:, 0] - X[:, 1])) + X[:, 1]

    X = np.array([(x, line) for line in np.linspace(0, 1, 6) for x in np.linspace(0, 1, 20)])
    oblique, axes = (GaussianProcess(oblique=each).fit(X, ridge(X)) for each in (True, False))
    assert error(oblique, ridge) < min(0.02, error(axes, ridge) / 10)


def test_a_warm_start_keeps_the_length_scales_when_the_inputs_range_grows():
    X = points(40)
    old = GaussianProcess().process(X, np.sin(6 * (X[:, 0] - X[:, 1])))
    layout, width = old.posterior.parameters.layout, np.array([2.0, 5.0])
    assert layout.oblique
    before, after = old.posterior.parameters, Parameters(old.theta_for(width), layout)
    assert after.lengths * width == pytest.approx(before.lengths * old.width)
    assert after.direction / width == pytest.approx(before.direction / old.width)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_intervals_cover_95_percent_from_ten_points_an_input(noise):
    truths, readings = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        waves, phases = rng.normal(0, 3, (3, 6)), rng.uniform(0, 7, 6)
        X = rng.random((230, 3))
        truth = np.sin(X @ waves + phases).sum(axis=1)
        y = truth + noise * truth.std() * rng.normal(size=230)
        process = GaussianProcess().process(X[:30], y[:30]).calibrated()
        for covered, target, noisy in (truths, truth, False), (readings, y, True):
            mean, std = process.predict_with_std(X[30:], noise=noisy)
            covered.append(np.mean(np.abs(mean - target[30:]) < 1.96 * std))
    assert 0.92 < np.mean(truths) < 0.98 and 0.92 < np.mean(readings) < 0.98


def test_leave_one_out_leaves_a_rows_repeats_out_with_it():
    X, new = np.random.default_rng(0).random((15, 2)), np.random.default_rng(1).random((500, 2))
    y, truth = (np.sin(9 * each[:, 0]) * np.cos(7 * each[:, 1]) for each in (X, new))
    model = GaussianProcess().fit(np.vstack([X, X]), np.r_[y, y])
    (process,) = model.processes_
    others = ~np.eye(15, dtype=bool)
    refitted = [process.given(X[rows], y[rows]).predict(X[~rows])[0] for rows in others]
    assert model.leave_one_out() == pytest.approx(np.tile(y - refitted, 2), abs=1e-6)
    assert np.std(model.leave_one_out()) > 0.3 * np.std(model.predict(new) - truth)
    assert np.isnan(GaussianProcess().fit([[1.0], [1.0]], [1.0, 2.0]).leave_one_out()).all()


def test_a_smooth_exact_response_is_not_taken_for_a_rough_one():
    def valley(X):
        return (3 * X[:, 1] - X[:, 0] ** 2 + X[:, 0]) ** 2 + np.sin(2 * X[:, 0])

    rng, errors = np.random.default_rng(0), []
    for _ in range(5):
        X, new, model = rng.random((20, 2)), rng.random((200, 2)), GaussianProcess()
        fits = model.fit(X, valley(X)), model.process(X, valley(X))
        errors.append([np.std(each.predict(new) - valley(new)) for each in fits])
    thorough, quick = np.exp(np.log(errors).mean(axis=0))
    assert thorough < quick / 2
