import numpy as np
from sklearn.ensemble import RandomForestRegressor

from surrobench.surrogates.capabilities import Capabilities, capabilities
from surrobench.surrogates.gp.regressor import GaussianProcess
from surrobench.surrogates.make import make_surrogate


def test_a_plain_regressor_has_the_defaults():
    can = capabilities(RandomForestRegressor())  # its `warm_start` adds trees: it keeps no tuning
    assert can == Capabilities()
    assert can.min_points(7) == 2


def test_a_class_of_the_user_declares_by_attributes():
    class Mine:
        takes_arrays, max_points = True, 50

        def fit(self, X, y): ...

        def predict(self, X, return_std=False): ...

    assert capabilities(Mine()) == Capabilities(max_points=50, takes_arrays=True, has_variance=True)


def test_a_quadratic_needs_a_point_a_coefficient():
    assert capabilities(make_surrogate("quadratic")).min_points(3) == 10


def test_a_process_with_its_own_fit_is_fitted_by_it():
    class Logarithmic(GaussianProcess):
        def fit(self, X, y):
            return super().fit(X, np.log(y))

    assert capabilities(make_surrogate("kriging")).is_process
    assert not capabilities(Logarithmic()).is_process
