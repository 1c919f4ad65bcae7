import numpy as np
import pytest

import surrobench as sb
from surrobench.surrogates import SURROGATES

X = np.random.default_rng(0).random((20, 2))
NOT_OPTIONS = {"random_state", "problem", "output"}
OURS = [name for name, (path, _) in SURROGATES.built_in.items() if not path.startswith("peers")]


@pytest.mark.parametrize("name", OURS)
def test_every_option_refuses_nonsense_from_set_params(name):
    for option in sb.surrogate(name).get_params(deep=False).keys() - NOT_OPTIONS:
        with pytest.raises(sb.InputError, match="nonsense"):
            sb.surrogate(name).set_params(**{option: "nonsense"}).fit(X, X[:, 0])


@pytest.mark.parametrize("degree", [0, 11, "3", 2.0])
def test_an_estimator_is_refused_before_a_study_begins(run_study, tmp_path, degree):
    model = sb.surrogate("polynomial")
    model.degree = degree
    with pytest.raises(sb.InputError, match="option degree"):
        run_study(problems=["branin"], surrogates=[model])
    assert not (tmp_path / "results").exists()


def test_numpy_values_from_a_grid_search_pass():
    assert sb.surrogate("mars").set_params(degree=np.int64(2), terms=np.int64(9)).fit(X, X[:, 0])
