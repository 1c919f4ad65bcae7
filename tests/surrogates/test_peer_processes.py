import pickle

import numpy as np
import pytest

from surrobench.core.errors import Unsuitable
from surrobench.surrogates.make import inform, make_surrogate

PEERS = {
    "sklearn-gp": "sklearn",
    "smt-kriging": "smt",
    "egobox-gp": "egobox",
    "botorch-gp": "botorch",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "package"), PEERS.items())
def test_learns_in_the_users_units_from_repeated_rows_and_pickles(name, package, capfd):
    pytest.importorskip(package)
    X = np.r_[np.linspace(0, 3000, 10), 3000][:, None]
    model = pickle.loads(pickle.dumps(make_surrogate(name).fit(X, np.sin(X[:, 0] / 1000))))
    mean, std = model.predict([[1500], [6000]], return_std=True)
    tolerance = 3e-3 if package == "botorch" else 1e-3  # its prior expects some noise
    assert mean[0] == pytest.approx(np.sin(1.5), abs=tolerance) and std[1] > 10 * std[0]
    assert tuple(capfd.readouterr()) == ("", "")
    with pytest.raises(Unsuitable):
        model.fit(np.arange(5000.0)[:, None], np.arange(5000.0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "package"), PEERS.items())
def test_is_told_of_noise_as_gp_is(name, package):
    pytest.importorskip(package)
    X = np.random.default_rng(0).random((30, 2))
    truth = 50 + np.sin(3 * X[:, 0]) + X[:, 1]
    y = truth + np.random.default_rng(1).normal(0, 0.1, 30)
    smoothed, exact = (inform(make_surrogate(name), noisy=each) for each in (True, False))
    assert np.std(smoothed.fit(X, y).predict(X) - truth) < 0.75 * np.std(y - truth)
    assert np.std(exact.fit(X, y).predict(X) - y) < 0.1 * np.std(y - truth)
