"""Each surrogate against values worked out from its definition, or against a second library."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.optimize import approx_fprime
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from surrobench.surrogates import ann, mars, rbf_network
from surrobench.surrogates.make import make_surrogate

X5, Y5 = np.arange(5.0)[:, None], np.array([0, 1, 4, 9, 17.0])  # its unit length is 4


def box(rows, dimension, seed=0):
    """Random points that span the unit cube exactly, so that scaling leaves them alone."""
    X = np.random.default_rng(seed).random((rows, dimension))
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


def wavy(X):
    return np.sin(4 * X[:, 0]) + X[:, 0] * X[:, -1]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("linear", {}, -2.2 + 4.2 * 2.5),
        ("rbf", {"kernel": "thin-plate", "smoothing": 0}, 6.176323),
        ("rbf", {"kernel": "gaussian", "epsilon": 4, "smoothing": 0}, 5.656523),
        ("rbf", {"kernel": "multiquadric", "epsilon": 4, "smoothing": 0}, 6.047986),
        ("rbf", {"kernel": "inverse-multiquadric", "epsilon": 4, "smoothing": 0}, 5.964580),
        ("ls-svm", {"gamma": 10, "width": 0.25}, 6.105144),
        ("grnn", {"width": 0.25}, 7.044159),
        ("rotated-grnn", {"width": 0.25, "angle": 0}, 7.044159),
        ("knn", {"k": 2}, 6.5),
    ],
)
def test_prediction(name, options, expected):
    model = make_surrogate(name, **options).fit(X5, Y5)
    assert model.predict([[2.5]]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("linear", {}, [5.5, -1.428571, -2.75, -2, 6]),
        ("ls-svm", {"gamma": 10, "width": 0.25},
         [-4.258527, -1.064265, 0.032753, -1.936338, 9.644797]),
    ],
)  # fmt: skip
def test_leave_one_out(name, options, expected):
    errors = make_surrogate(name, **options).fit(X5, Y5).leave_one_out()
    assert errors == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("quadratic", {}),
        ("rbf", {"kernel": "cubic", "smoothing": 0}),
        ("rbf", {"kernel": "multiquadric", "epsilon": 3, "smoothing": 0.01}),
        ("grnn", {"width": 0.2}),
        ("knn", {"k": 3, "weights": "distance"}),
    ],
)
def test_closed_form_equals_refitting_without_the_row_and_its_repeats(name, options):
    X = box(20, 2)[np.r_[0:20, 0:8]]
    y = wavy(X) + np.random.default_rng(1).normal(0, 0.05, len(X))
    closed = make_surrogate(name, **options).fit(X, y).leave_one_out()
    for i in np.flatnonzero((X % 1 > 0).all(axis=1)):  # the others set the scaling
        rest = (X[i] != X).any(axis=1)
        refitted = make_surrogate(name, **options).fit(X[rest], y[rest])
        assert closed[i] == pytest.approx(y[i] - refitted.predict(X[[i]])[0], abs=1e-8)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("cubic", "cubic"), ("thin-plate", "thin_plate_spline")]
)
def test_rbf_matches_scipy(ours, theirs):
    X, unseen = box(40, 3), box(10, 3, seed=1)
    model = make_surrogate("rbf", kernel=ours, smoothing=0.01).fit(X, wavy(X))
    expected = RBFInterpolator(X, wavy(X), kernel=theirs, smoothing=0.01)(unseen)
    assert model.predict(unseen) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "options", "function"),
    [
        ("polynomial", {}, lambda a, b: a**3 - a * b),
        ("mars", {}, lambda a, b: np.maximum(0, a - box(40, 2)[0, 0])),
        ("gmdh", {}, lambda a, b: 1 + a - 2 * a * b + b**2),
        ("spgd", {"terms": 1}, lambda a, b: (1 + a) * (2 - b)),
    ],
)
def test_is_exact_for_its_own_kind_of_function(name, options, function):
    X, unseen = box(40, 2), box(50, 2, seed=1)
    model = make_surrogate(name, **options).fit(X, function(*X.T))
    assert model.predict(unseen) == pytest.approx(function(*unseen.T), abs=1e-6)


def test_spgd_survives_fitting_a_fold_exactly():
    X = np.random.default_rng(0).random((16, 2))
    y = np.sin(5 * X[:, 0]) * X[:, 1]
    for rows in range(8, 17):
        assert make_surrogate("spgd").fit(X[:rows], y[:rows]).score(X[:rows], y[:rows]) > 0


def test_mars_adds_the_pair_that_an_exhaustive_search_finds():
    X = box(14, 3)  # too few points for an end span on first-order terms
    y = wavy(X) + np.abs(X[:, 1] - 0.5)

    def squares(terms):
        B = mars.basis(terms, X)
        return np.sum((y - B @ np.linalg.lstsq(B, y)[0]) ** 2)

    terms = mars.grow(X, y, degree=1, most=5)
    pairs = [[((j, t, 1),), ((j, t, -1),)] for j in range(3) for t in X[:, j]]
    assert squares(terms[:3]) == pytest.approx(min(squares([(), *pair]) for pair in pairs))
    assert squares(terms[:5]) <= min(squares(terms[:3] + pair) for pair in pairs) + 1e-12


def test_rbf_network_solves_its_normal_equations():
    X, centres = box(30, 2), box(8, 2, seed=1)
    G, G0 = (np.exp(-((A[:, None] - centres) ** 2).sum(axis=2) / 0.18) for A in (X, centres))
    network = rbf_network.solve(X, wavy(X), centres, width=0.3, ridge=0.1)
    assert network.weights == pytest.approx(np.linalg.solve(G.T @ G + 0.1 * G0, G.T @ wavy(X)))
    rest = rbf_network.solve(X[1:], wavy(X[1:]), centres, width=0.3, ridge=0.1)
    assert network.left_out[0] == pytest.approx(wavy(X)[0] - G[0] @ rest.weights)


@pytest.mark.parametrize(
    ("name", "options"),
    [("rbf-network", {"centres": 5, "width": 0.2, "ridge": 0}), ("knn", {"k": 1})],
)
def test_interpolates(name, options):
    assert make_surrogate(name, **options).fit(X5, Y5).predict(X5) == pytest.approx(Y5, abs=1e-8)


def test_the_genetic_search_beats_its_first_generation():
    axes = [list(range(12))] * 3
    tried = []

    def error(*genes):
        tried.append(sum((gene - 4) ** 2 for gene in genes))
        return tried[-1]

    best = rbf_network.evolve(error, axes, np.random.default_rng(0))
    assert error(*best) <= 2 < min(tried[:10])


def test_one_fuzzy_rule_is_linear_regression():
    X = box(30, 3)
    expected = LinearRegression().fit(X, wavy(X)).predict(X)
    assert make_surrogate("anfis", rules=1).fit(X, wavy(X)).predict(X) == pytest.approx(expected)


def test_training_the_memberships_lowers_the_error():
    X, unseen = box(100, 2), box(200, 2, seed=1)
    before, after = (
        1
        - make_surrogate("anfis", rules=4, steps=steps).fit(X, wavy(X)).score(unseen, wavy(unseen))
        for steps in (1, 25)
    )
    assert after < before / 2


def test_the_rotation_straightens_a_line_that_a_grnn_flattens_at_its_ends():
    X = np.linspace(0, 1, 9)[:, None]
    model = make_surrogate("rotated-grnn", angle=-45, width=0.3).fit(X, 5 - 3 * X[:, 0])
    assert model.predict([[0.03], [1.0]]) == pytest.approx([4.91, 2])
    assert make_surrogate("rotated-grnn").fit(X, 5 - 3 * X[:, 0]).angle_ == -45


def test_network_jacobian_matches_finite_differences():
    widths, X = (2, 3, 4, 1), box(5, 2)
    w = np.random.default_rng(0).uniform(-1, 1, 30)
    numerical = approx_fprime(w, lambda w: ann.forward(w, widths, X)[-1][:, 0])
    assert ann.jacobian(w, widths, ann.forward(w, widths, X)) == pytest.approx(numerical, abs=1e-6)


@pytest.mark.parametrize("options", [{"hidden": 10}, {}, {"hidden": [6, 6], "splits": 2}])
def test_network_learns_an_interaction_among_eight_inputs(options):
    X = np.random.default_rng(0).uniform(-1, 1, (718, 8))
    y = np.tanh(X[:, 0] + X[:, 1] * X[:, 2])
    assert make_surrogate("ann", **options).fit(X[:218], y[:218]).score(X[218:], y[218:]) > 0.985


def test_the_evidence_keeps_a_large_network_from_fitting_noise():
    X = box(60, 1)
    y = wavy(X) + np.random.default_rng(0).normal(0, 0.2, 60)
    assert np.std(make_surrogate("ann").fit(X, y).predict(X) - wavy(X)) < 0.1


@pytest.mark.parametrize("name", ["ann", "rbf"])
def test_a_warm_start_tunes_again_only_once_the_sample_has_grown(name):
    X = box(60, 2)
    model = make_surrogate(name, warm_start=True)
    assert [model.fit(X[:n], wavy(X[:n])).tuned_on_[1] for n in (30, 35, 60)] == [30, 30, 60]
    assert model.fit(X, -wavy(X)).score(X, -wavy(X)) > 0.99


@pytest.mark.parametrize(
    ("name", "default"),
    [("random-forest", RandomForestRegressor), ("gradient-boosting", GradientBoostingRegressor)],
)
def test_tuning_beats_the_default_trees_on_noisy_data(name, default):
    X, unseen = box(150, 4), box(1000, 4, seed=1)
    y = wavy(X) + np.random.default_rng(0).normal(0, 0.6, len(X))
    ours, theirs = (
        m.fit(X, y).predict(unseen) for m in (make_surrogate(name), default(random_state=0))
    )
    assert r2_score(wavy(unseen), ours) > r2_score(wavy(unseen), theirs)
