import itertools
import math
from decimal import Decimal

import numpy as np
import pytest
from scipy import stats

import surrobench as sb
from surrobench.core.definition import Definition
from surrobench.core.rules.parse import parse_rules
from surrobench.designs import DESIGNS
from surrobench.designs.legal import legal_design

V = sb.Variable
XY = [V("x"), V("y")]


def defined(variables, *rules):
    return Definition("p", variables, [sb.Output("f", "min")], rules=rules)


def mixture(count, **keys):
    names = [f"x{j}" for j in range(count)]
    return defined([V(name, **keys) for name in names], " + ".join(names) + " == 1")


def values(problem, X):
    return np.column_stack(list(problem.decode(X).values())).astype(float)


@pytest.mark.parametrize(
    "keys",
    [{"low": 1, "high": 8, "step": 0.1}, {"low": -0.3, "high": 0.3, "step": 0.1},
     {"low": 0.25, "high": 2, "step": 0.3},
     {"low": 2e-6, "high": 1e-4, "step": 7e-6, "scale": "log"},
     {"low": 2, "high": 21, "step": 4, "type": "integer"}],
)  # fmt: skip
def test_steps_are_clean_decimals(keys):
    low, high, step = (Decimal(str(keys[key])) for key in ("low", "high", "step"))
    kind = int if "type" in keys else float
    expected = [kind(low + k * step) for k in range(int((high - low) // step) + 1)]
    variable = V("t", **keys)
    found = np.unique(variable.decode(np.linspace(0, 1, 5000)))
    assert repr(found.tolist()) == repr(expected)
    assert variable.levels == len(expected)
    assert variable.decode(variable.encode(found)).tolist() == expected


@pytest.mark.parametrize(
    "keys", [{"step": 0}, {"step": 2}, {"step": 1e-12}, {"step": 0.5, "type": "integer"}]
)
def test_a_bad_step_is_refused(keys):
    with pytest.raises(sb.InputError, match="step"):
        V("t", 0, 1, **keys)


@pytest.mark.parametrize(
    ("text", "excess"),
    [("2*x^2 + 1 <= y", 4), ("-x**2 >= y - 1", 8), ("max(x, y, 1) / sqrt(x + 2) < 1e-1", 2.4),
     ("x - y - 1 == 2^3^0", -6), ("lambda * `a b` ≤ cos(pi)", 22)],
)  # fmt: skip
def test_a_rule_is_arithmetic(text, excess):
    design = {"x": 2, "y": 5, "lambda": 3, "a b": 7}
    (rule,) = parse_rules([text], list(map(V, design)))
    assert rule.excess(design)[0] == pytest.approx(excess)


@pytest.mark.parametrize(
    ("text", "message"),
    [("x + y", "compares nothing"), ("x + y = 1", "cannot be read"), ("x != y", "compared by"),
     ("x + z <= 1", "unknown variable 'z'"), ("open(x) <= 1", "unknown function"),
     ("x.real <= 1", "not arithmetic"), ("[x][0] <= 1", "not arithmetic"), ("1 < 2", "no variable"),
     ("x <= 1 and y <= 1", "cannot be read"), ("sqrt(x, y) <= 1", "one value"),
     ("x * y == 0.5", "must be linear"), ("name <= 1", "not numbers"),
     ("(" * 900 + "x" + ")" * 900 + "<1", "cannot be read"), ("x+" * 2000 + "x<1", "at most 2000"),
     ("x >= 9**9**9**9", "no design"), ("x >= " + "9" * 1000, "no design"),
     ("x + y >= 2.1", "no design"), ("0.6 <= x - y <= 0.5", "no design"), ("k > 3", "no design"),
     ("2 * n == 3", "no design"), ("sqrt(-1 - x) <= 1", "no design")],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_a_bad_rule_is_refused(text, message):
    others = [V("name", choices=["a", "b"]), V("k", 3, 3), V("n", 0, 5, type="integer")]
    with pytest.raises(sb.InputError, match=message):
        defined(XY + others, text)


def test_a_long_sum_is_no_deep_recursion():
    assert defined(XY, "x+" * 900 + "y <= 450").counts(
        {"x": np.r_[0.4, 0.6], "y": np.r_[0, 0]}
    ).tolist() == [True, False]


def test_snap_gives_the_nearest_point():
    X = np.random.default_rng(0).random((200, 5))
    ordered = -np.sort(-X)  # the projection on a simplex, by sorting
    shifts = (ordered.cumsum(axis=1) - 1) / np.arange(1, 6)
    expected = (X - shifts.max(axis=1, keepdims=True)).clip(min=0)
    np.testing.assert_allclose(mixture(5).space.snap(X), expected, atol=1e-7)
    offsets = X[:, :2] - 0.5
    expected = 0.5 + offsets / np.maximum(np.hypot(*offsets.T) / 0.1, 1)[:, None]
    disc = defined(XY, "(x - 0.5)^2 + (y - 0.5)^2 <= 0.01").space
    np.testing.assert_allclose(disc.snap(X[:, :2]), expected, atol=1e-5)


MIXED = [
    V("a", 1e-3, 10, "log"), V("n", 1, 40, "log", "integer"), V("t", 1, 8, step=0.1),
    V("c", choices=[8, 0.5, 2]), V("k", 2, 2), V("x", -1, 1), V("name", choices=["p", "q"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("rules", "obeyed"),
    [(["a * n <= 0.01", "t + c >= 7 * k"], lambda a, n, t, c, x: (a * n <= 0.01) & (t + c >= 14)),
     (["a + t + c + x == 6"], lambda a, n, t, c, x: abs(a + t + c + x - 6) < 1e-10),
     (["n + t == 3 * c", "x < a / 9"], lambda a, n, t, c, x: (n + t == 3 * c) & (x < a / 9)),
     (["sqrt(x) >= 0.9", "sin(9 * a) > 0.9"],
      lambda a, n, t, c, x: (x > 0.8099) & (np.sin(9 * a) > 0.9)),
     (["a == x", "2 * a == 2 * x", "abs(t - n) <= 0.1"],
      lambda a, n, t, c, x: (abs(a - x) < 1e-10) & (abs(t - n) < 0.11))],
)  # fmt: skip
def test_snapped_and_sampled_points_obey_with_every_kind_of_variable(rules, obeyed):
    problem, rng = defined(MIXED, *rules), np.random.default_rng(0)
    space, X = problem.space, rng.uniform(-0.2, 1.2, (300, 6))
    snapped = space.snap(X)
    for points in (snapped, space.sample(100, rng)):
        designs = problem.decode(points)
        assert obeyed(*(designs[name] for name in "antcx")).all()
        assert problem.counts(designs).all()
    np.testing.assert_array_equal(space.snap(snapped), snapped)
    np.testing.assert_array_equal(snapped[:, 5], np.where(X[:, 5] < 0.5, 0.25, 0.75))


CORNER = defined([V(name) for name in "abcde"], "a + b + c + d <= 0.7")  # 1.0 % of the box
CHAIN = defined([V(f"x{j}") for j in range(8)], " <= ".join(f"x{j}" for j in range(8)))


@pytest.mark.parametrize("design", ["lhs", "sobol", "monte-carlo"])
@pytest.mark.parametrize(
    ("problem", "marginals"),
    [(CORNER, [stats.beta(1, 4, scale=0.7)] * 4 + [stats.uniform()]),
     (mixture(5), [stats.beta(1, 4)] * 5),
     (mixture(10), [stats.beta(1, 9)] * 10),  # here and below, by random walks
     (CHAIN, [stats.beta(j, 9 - j) for j in range(1, 9)])],
    ids=["corner", "mixture of 5", "mixture of 10", "chain"],
)  # fmt: skip
def test_designs_fill_the_legal_region_evenly(design, problem, marginals):
    X = legal_design(DESIGNS.load(design), 400, problem.space, np.random.default_rng(0))
    assert len(np.unique(X, axis=0)) == 400
    for x, exact in zip(X.T, marginals, strict=True):
        assert stats.kstest(x, exact.cdf).pvalue > 0.001


def test_a_stratified_design_is_more_even_than_a_random_one():
    def error(design):
        draw, space = DESIGNS.load(design), mixture(3).space
        means = [legal_design(draw, 20, space, np.random.default_rng(s)).mean(0) for s in range(20)]
        return np.abs(np.array(means) - 1 / 3).mean()

    assert error("lhs") < error("monte-carlo") / 2


def test_no_fraction_on_a_log_scale_is_favoured():
    problem = mixture(3, low=0.01, high=1, scale="log")
    means = values(problem, problem.space.sample(5000, np.random.default_rng(0))).mean(axis=0)
    np.testing.assert_allclose(means, 1 / 3, atol=0.015)


def test_every_stepped_mixture_is_counted_and_equally_likely():
    problem = mixture(4, step=0.1)
    X = problem.space.sample(6000, np.random.default_rng(0))
    found, counts = np.unique(values(problem, X), axis=0, return_counts=True)
    tenths = [each for each in itertools.product(range(11), repeat=4) if sum(each) == 10]
    assert found.tolist() == (np.array(tenths) / 10).tolist()
    assert problem.space.size == math.comb(13, 3)
    assert stats.chisquare(counts).pvalue > 0.001


def test_which_past_designs_count():
    problem = defined([V("x"), V("t", 0, 1, step=0.1), V("h", held=0.5)], "x + t <= 1")
    rows = [(0.3, 0.7, 0.5), (0.3000004, 0.7, 0.5), (0.31, 0.7, 0.5), (0.1, 0.75, 0.5),
            (-0.1, 0.7, 0.5), (0.3, 0.7, 0.4)]  # fmt: skip
    designs = dict(zip("xth", np.array(rows).T, strict=True))
    assert problem.counts(designs).tolist() == [True, True, False, False, False, False]
