import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import binomtest, norm

import surrobench as sb
from surrobench.analysis.reliability import complementary_intersection, reliability
from surrobench.report.analyses import plot_reliability

FOLDER = Path(__file__).parents[2] / "problems" / "system-reliability"
AT, UNIT = {"a": 0, "b": 0}, {"a": 1, "b": 1}


def two_modes(fails_below=-99.0):
    """Gᵢ = uᵢ − 2, for standard normals u with correlation 0.5."""

    def function(x):
        u1 = np.where(x["a"] < fails_below, np.nan, x["a"])
        return {"u1": u1, "u2": 0.5 * x["a"] + 0.75**0.5 * x["b"]}

    variables = (
        sb.Variable("a", -1, 1),
        sb.Variable("b", 0, 0),
        sb.Variable("n", 2, 2, type="integer"),
    )
    outputs = sb.Output("u1", high=2), sb.Output("u2", high=2)
    return sb.Problem("two", variables, outputs, function, cheap=True)


def test_the_two_mode_worked_value():
    table = reliability(two_modes(), AT, UNIT, 2_000_000)
    exact = [0.022750, 0.022750, 0.041447]
    assert list(table["probability"]) == pytest.approx([*exact, exact[-1]], abs=3e-4)
    assert ((table["low"][:3] < exact) & (table["high"][:3] > exact)).all()
    assert list(table["method"]) == ["monte-carlo"] * 3 + ["cim"]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)))
def test_cim_is_exact_for_two_modes_and_a_lower_bound_for_more(fails):
    found, exact = complementary_intersection(fails), fails.any(axis=0).mean()
    assert fails.mean(axis=1).max() <= found <= exact
    assert len(fails) > 2 or found == exact


def test_cim_misses_what_three_modes_share():
    assert complementary_intersection(np.array([[1, 1, 0], [1, 1, 0], [1, 0, 1]], bool)) == 2 / 3


def test_an_exact_surrogate_gets_the_simulators_answer_from_the_same_draws():
    table = reliability(two_modes(), AT, UNIT, surrogates="linear", size=10)
    assert list(table["probability"][:4]) == list(table["probability"][4:])
    assert list(table["calls"]) == [100_000] * 4 + [10] * 4
    assert table[:4].equals(reliability(two_modes(), AT, {"b": 1, "a": 1}).astype(table.dtypes))


@pytest.mark.parametrize("limit", [-9, 1, 9])
def test_the_interval_is_the_exact_binomial_one(limit):
    row = reliability(two_modes(), AT, UNIT, 200, maximum={"u1": limit}).iloc[0]
    exact = binomtest(round(200 * row["probability"]), 200).proportion_ci()
    assert (row["low"], row["high"]) == pytest.approx(tuple(exact))


def test_shares_and_limits_of_ones_own():
    table = reliability(
        two_modes(), {"a": -0.5}, {"a": "200%"}, minimum={"u1": -1.5}, maximum={"u2": 9}
    )
    assert table["probability"][0] == pytest.approx(norm.cdf(-1) + norm.sf(2.5), abs=0.003)
    assert (table["probability"][1], table["low"][1]) == (0, 0) and 0 < table["high"][1] < 4e-5


def test_a_failed_call_is_never_taken_for_safe():
    table = reliability(two_modes(fails_below=-1.5), AT, UNIT)
    u1, _, failed, system, cim = table.itertuples()
    assert failed.mode == "(failed call)"
    assert failed.probability == pytest.approx(norm.cdf(-1.5), abs=0.002)
    assert system.probability == cim.probability == pytest.approx(0.0414 + 0.0668, abs=0.003)
    assert system.low < 0.0415 and u1.high > u1.probability + failed.probability
    assert len(plot_reliability(table).axes[0].get_yticks()) == 5


@pytest.mark.parametrize(
    ("design", "scatter", "options", "told"),
    [
        ({}, UNIT, {}, "needs a value for a"),
        ({"a": 5}, UNIT, {}, "the design's 'a': 5 is outside"),
        ({"a": 0, "bb": 0}, UNIT, {}, "did you mean 'b'"),
        (AT, {}, {}, "at least one"),
        (AT, {"n": 1}, {}, "cannot scatter"),
        (AT, {"a": "5%"}, {}, "above 0"),
        (AT, {"a": "wide"}, {}, "above 0"),
        (AT, UNIT, {"maximum": {"u1": "nan"}}, "not a number"),
        (AT, UNIT, {"minimum": {"u1": 3}}, "minimum is above"),
        (AT, UNIT, {"samples": 10**9}, "10,000,000"),
    ],
)
def test_bad_input_is_refused(design, scatter, options, told):
    with pytest.raises(sb.InputError, match=told):
        reliability(two_modes(), design, scatter, **options)


def test_the_command_on_a_plate_with_a_known_answer(command, tmp_path):
    status, out, err = command("reliability", "point-stress", "--at", "t=2.2", "--scatter", "t=0.1")
    assert (status, err.splitlines()[0]) == (0, "100,000 simulator calls.")
    assert pd.read_csv(io.StringIO(out))["probability"][0] == pytest.approx(norm.cdf(-2), abs=1e-3)
    assert (tmp_path / "results/point-stress/reliability.pdf").exists()
    status, _, err = command("reliability", "branin", "--at", "x1=0,x2=1", "--scatter", "x1=1")
    assert status == 2 and "has no constraint" in err


def test_the_shipped_system_optimum_beats_either_modes_own():
    designs = pd.DataFrame({"aspect": np.linspace(1, 2, 21)})
    found = sb.problem(FOLDER / "section.toml").evaluate(designs)
    for mode in ("p_yield", "p_deflection"):
        assert found["p_system"].min() < 0.98 * found["p_system"][found[mode].idxmin()]
