import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surrobench import InputError, Oracle, Output, Problem, Variable
from surrobench.core.oracle import Finished

MIXED = [
    Variable("x", -2, 3),
    Variable("f", 1e4, 2.5e5, scale="log"),
    Variable("n", 2, 8, type="integer"),
    Variable("k", 1, 1000, scale="log", type="integer"),
    Variable("gauge", choices=(4, 1, 2.18)),
    Variable("material", choices=("steel", "wood", "glass")),
]


def counting(variables, outputs=None, function=None, **more):
    seen = []

    def simulate(designs):
        seen.extend(zip(*(each.tolist() for each in designs.values()), strict=True))
        return function(designs) if function else {"y": designs[variables[0].name] * 1.0}

    return Problem("p", variables, outputs or [Output("y", "min")], simulate, **more), seen


@given(st.lists(st.floats(-0.5, 1.5), min_size=6, max_size=6))
def test_only_legal_designs_are_evaluated(point):
    problem, seen = counting(MIXED)
    outcome = Oracle(problem, 5).evaluate(np.array(point))
    x, f, n, k, gauge, material = seen[0]
    assert -2 <= x <= 3 and 1e4 <= f <= 2.5e5
    assert n in range(2, 9) and k in range(1, 1001) and isinstance(n, int)
    assert gauge in (1, 2.18, 4) and material in ("steel", "wood", "glass")
    assert problem.space.encode(problem.decode(outcome.X)) == pytest.approx(outcome.X)


def test_each_integer_is_equally_likely_and_a_log_scale_is_geometric():
    u = (np.arange(700) + 0.5) / 700
    assert np.bincount(MIXED[2].decode(u))[2:].tolist() == [100] * 7
    assert MIXED[1].decode(np.array([0, 0.5, 1])) == pytest.approx([1e4, 5e4, 2.5e5])


def test_models_see_names_as_equally_far_apart_and_numbers_as_spaced():
    u = np.array([0.1, 0.5, 0.9])
    corners = MIXED[5].features(u)
    assert np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1) == pytest.approx([1] * 3)
    assert MIXED[4].features(u).ravel() == pytest.approx([0, 1.18 / 3, 1])


def test_a_batch_past_the_budget_is_cut_and_the_oracle_stays_shut():
    problem, seen = counting([Variable("x")])
    oracle = Oracle(problem, 5)
    for _ in range(2):
        with pytest.raises(Finished):
            oracle.evaluate(np.random.default_rng(0).random((8, 1)))
    assert len(seen) == oracle.spent == len(oracle.history) == 5


def test_a_repeat_is_free_and_endless_repeats_end_the_run():
    problem, seen = counting([Variable("x")])
    oracle = Oracle(problem, 5)
    with pytest.raises(Finished, match="repeated"):
        while True:
            assert oracle.evaluate(np.full((100, 1), 0.25)).F.ravel().tolist() == [0.25] * 100
    assert len(seen) == 1


def test_a_noisy_problem_charges_repeats_and_answers_each_differently():
    problem, seen = counting([Variable("x")], noise=0.1)
    answers = Oracle(problem, 400).evaluate(np.full((400, 1), 0.5)).F
    assert len(seen) == 400
    assert (answers.mean(), answers.std()) == pytest.approx((0.5, 0.1), abs=0.02)


def test_a_fixed_variable_reaches_the_simulator_and_not_the_strategy():
    problem, seen = counting([Variable("x"), Variable("k", 3, 3), Variable("m", choices=["a"])])
    oracle = Oracle(problem, 5)
    oracle.evaluate([0.5])
    assert (oracle.dimension, seen) == (1, [(0.5, 3.0, "a")])


def test_signs_and_constraints_are_converted():
    outputs = [Output("y", "max"), Output("stress", high=200), Output("gap", low=0.4, high=0.5)]
    problem, _ = counting(
        [Variable("x")], outputs, lambda d: {"y": d["x"], "stress": 430 * d["x"], "gap": d["x"]}
    )
    outcome = Oracle(problem, 5).evaluate([[0.3], [0.45], [0.48]])
    assert outcome.F.ravel().tolist() == [-0.3, -0.45, -0.48]
    assert outcome.feasible.tolist() == [False, True, False]


@pytest.mark.parametrize("bad", [None, {}, {"y": [np.nan]}, {"y": [np.inf]}, {"y": ["text"]}, 1])
def test_a_bad_answer_fails_its_own_design_alone(bad):
    def function(designs):
        if (designs["x"] > 0.5).any():
            return bad if bad != 1 else 1 / 0
        return {"y": designs["x"]}

    records = []
    oracle = Oracle(counting([Variable("x")], None, function)[0], 5, record=records.append)
    outcome = oracle.evaluate([[0.1], [0.9], [0.2]])
    assert outcome.failed.tolist() == [False, True, False]
    assert [bool(reason) for reason in records[0]["failure"]] == [False, True, False]
    assert oracle.spent == 3


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (lambda: [Variable("x", 2, 1)], "'x': low"),
        (lambda: [Variable("x", 0, 1, scale="log")], "log scale"),
        (lambda: [Variable("seed")], "'seed'"),
        (lambda: [Variable("y")], "'y' is used twice"),
    ],
)
def test_a_faulty_problem_is_refused_by_name(variables, message):
    with pytest.raises(InputError, match=message):
        counting(variables())
