import numpy as np
import pytest

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.strategies.model_based.ehvi import ExpectedHypervolumeImprovement, reference_point


def two_bowls(worst):
    def function(d):
        return {"f": d["x"] ** 2 + d["y"] ** 2, "g": -((d["x"] - 1) ** 2) - d["y"] ** 2}

    outputs = [sb.Output("f", "min", worst=worst), sb.Output("g", "max")]
    return sb.Problem(
        "bowls", [sb.Variable("x", -1, 2), sb.Variable("y", -1, 1)], outputs, function
    )


def test_worst_reaches_strategies_in_the_minimised_sign(tmp_path):
    (tmp_path / "p.toml").write_text(
        "[variables]\nx = { low = 0, high = 1 }\n[objectives]\n"
        'a = { goal = "max", worst = 3 }\nb = "min"\nc = { goal = "min", worst = 0 }\n'
    )
    oracle = Oracle(sb.problem(str(tmp_path / "p.toml")), 5)
    np.testing.assert_equal([oracle.worst, oracle.history.worst], [[-3, np.nan, 0]] * 2)
    assert Oracle(sb.problem("bnh", worst=[140, 50]), 5).worst.tolist() == [140, 50]


def test_only_an_objective_has_a_worst():
    with pytest.raises(sb.InputError, match="of an objective"):
        sb.Output("stress", high=1, worst=2)


@pytest.mark.parametrize(
    ("worst", "expected"),
    [([np.nan, np.nan], [5, 6]), ([3, 4], [3, 4]), ([np.nan, 3], [5, 3]), ([3, np.nan], [3, 6]),
     ([0, 0], [3, 3])],
)  # fmt: skip
def test_the_reference_point(worst, expected):
    front = np.array([[0.0, 5], [2, 2], [4, 1]])
    assert reference_point(front, np.array(worst), np.ones(2)).tolist() == expected


def test_ehvi_keeps_to_what_is_of_interest():
    def share_within(worst):
        oracle = Oracle(two_bowls(worst), 22)
        ExpectedHypervolumeImprovement()(oracle, np.random.default_rng(0))
        return (oracle.history.F[-10:, 0] < 0.11).mean()

    assert share_within(0.1) >= 0.8 > 0.5 >= share_within(None)
