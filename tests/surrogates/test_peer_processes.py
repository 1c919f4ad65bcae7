import pickle

import numpy as np
import pytest

from surrobench.core.errors import Unsuitable
from surrobench.surrogates.make import make_surrogate


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "package"),
    [("sklearn-gp", "sklearn"), ("smt-kriging", "smt"), ("egobox-gp", "egobox")],
)
def test_learns_in_the_users_units_from_repeated_rows_and_pickles(name, package, capfd):
    pytest.importorskip(package)
    X = np.r_[np.linspace(0, 3000, 10), 3000][:, None]
    model = pickle.loads(pickle.dumps(make_surrogate(name).fit(X, np.sin(X[:, 0] / 1000))))
    mean, std = model.predict([[1500], [6000]], return_std=True)
    assert mean[0] == pytest.approx(np.sin(1.5), abs=1e-3) and std[1] > 10 * std[0]
    assert tuple(capfd.readouterr()) == ("", "")
    with pytest.raises(Unsuitable):
        model.fit(np.arange(5000.0)[:, None], np.arange(5000.0))
