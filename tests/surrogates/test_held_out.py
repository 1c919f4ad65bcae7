import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from surrobench.surrogates.held_out import left_out_errors
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.spacing import near_repeats
from surrobench.surrogates.validation import calibrate


@pytest.mark.parametrize("model", [LinearRegression(), make_surrogate("linear")])
def test_refits_and_closed_forms_leave_repeats_out_together(model):
    rng, groups = np.random.default_rng(0), np.tile(np.arange(8), 3)
    X, y = rng.random((8, 2))[groups], rng.normal(size=24)
    theirs = cross_val_predict(LinearRegression(), X, y, groups=groups, cv=LeaveOneGroupOut())
    assert left_out_errors(model.fit(X, y), X, y, refits=24) == pytest.approx(y - theirs)


@pytest.mark.parametrize(("inputs", "jitter"), [(3, 1e-3), (3, 1e-2), (12, 5e-3)])
def test_near_repeats_are_found_in_any_units(inputs, jitter):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    X = rng.random((20, inputs))[groups] + rng.normal(0, jitter, (100, inputs))
    assert near_repeats(X * np.geomspace(1e-3, 1e3, inputs)).tolist() == groups.tolist()


def test_a_few_near_repeats_are_found_among_many_rows():
    X = np.random.default_rng(0).random((100, 4))
    assert near_repeats(np.vstack([X, 1.001 * X[:3]])).tolist() == [*range(100), 0, 1, 2]


@pytest.mark.parametrize("levels", [(2000, 1), (5, 400), (2, 2), (30, 30)])
def test_a_fine_sweep_is_no_repeat(levels):
    X = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in levels)), -1).reshape(-1, 2)
    assert near_repeats(X).max() + 1 == len(X)


@pytest.mark.parametrize("count", [5, 12, 19, 60])
def test_intervals_cover_95_percent_however_few_the_rows(count):
    errors = np.random.default_rng(0).normal(size=(2000, count + 1))
    unknown = np.full(count, np.nan)
    covered = [abs(e[0]) <= calibrate(e[1:], unknown).factor for e in errors]
    assert 0.935 < np.mean(covered) < 0.975
