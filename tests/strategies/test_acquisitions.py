import moocore
import numpy as np
import pytest

from surrobench.strategies.model_based.ehvi import MAX_BOXES, expected_gain, open_boxes
from surrobench.strategies.model_based.ei import log_ei

pytestmark = pytest.mark.filterwarnings("error")


def test_log_ei_has_the_worked_values_where_ei_underflows():
    mean, std = np.array([1.0, 10, 40, 1e8, -30, -1]), np.array([2.0, 1, 1, 1, 1, 2])
    far = -0.5e16 - np.log(1e16 * np.sqrt(2 * np.pi))
    expected = [np.log(0.395593), -55.553122, -808.298568, far, np.log(30), np.log(1.395593)]
    assert log_ei(mean, std, 0.0) == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_ehvi_is_the_mean_gain_of_random_draws(objectives):
    rng, reference = np.random.default_rng(0), np.full(objectives, 1.2)
    front = moocore.filter_dominated(rng.random((12, objectives)).round(1))
    gain, before = expected_gain(front, reference), moocore.hypervolume(front, ref=reference)
    mean, std = np.full((1, objectives), 0.3), np.linspace(0.1, 0.3, objectives)[None]
    draws = rng.normal(mean, std, (2000, objectives))
    gains = [moocore.hypervolume(np.vstack([front, y]), ref=reference) - before for y in draws]
    assert gain(draws, np.full(draws.shape, 1e-12)) == pytest.approx(gains, abs=1e-9)
    assert gain(mean, std)[0] == pytest.approx(np.mean(gains), abs=4 * np.std(gains) / 2000**0.5)


def test_many_objectives_keep_a_bounded_number_of_boxes():
    front = np.random.default_rng(0).dirichlet(np.ones(8), 40)
    assert len(open_boxes(front, np.ones(8))[0]) == MAX_BOXES
