"""`Optimiser`, and the pick from a front."""

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.history import Outcome
from surrobench.study.design.best import pick
from surrobench.study.design.thinning import useful_rows

MIXED = sb.Problem(
    "mixed",
    [sb.Variable("t", 1, 100, "log"), sb.Variable("n", 1, 6, type="integer"),
     sb.Variable("alloy", choices=("steel", "brass"))],
    [sb.Output("gain", "max")],
)  # fmt: skip


def solved(designs):
    loss = (np.log10(designs.t) - 1) ** 2 + 0.1 * (designs.n - 2) ** 2 + (designs.alloy == "steel")
    return designs.assign(gain=-loss)


def test_results_in_any_order_lead_to_the_optimum_with_no_design_twice():
    optimiser, seen = sb.Optimiser(MIXED, strategy="auto", seed=0), []
    waiting = optimiser.ask(4)
    for _ in range(12):
        seen.append(waiting.iloc[[3, 1]])
        optimiser.tell(solved(seen[-1]))
        waiting = pd.concat([waiting.iloc[[0, 2]], optimiser.ask(2)], ignore_index=True)
    assert not pd.concat([*seen, waiting]).duplicated().any()
    (best,) = optimiser.front.itertuples()
    assert (best.n, best.alloy) == (2, "brass")
    assert best.t == pytest.approx(10, rel=0.2)


def test_a_row_without_outputs_has_failed_and_is_not_asked_for_again():
    problem = sb.Problem("few", [sb.Variable("n", 1, 4, type="integer")], [sb.Output("f", "min")])
    optimiser = sb.Optimiser(problem)
    assert optimiser.front.empty
    optimiser.tell({"n": [1, 2], "f": [np.nan, 5.0]})
    optimiser.tell({"n": 3, "f": 1e30})
    assert optimiser.ask(3)["n"].tolist() == [4]
    assert optimiser.ask().empty
    assert optimiser.front.to_dict("records") == [{"n": 2, "f": 5.0}]


def test_bad_input_is_refused():
    with pytest.raises(sb.InputError, match="model-based"):
        sb.Optimiser("branin", "nsga2")
    optimiser = sb.Optimiser("branin")
    with pytest.raises(sb.InputError, match="whole number"):
        optimiser.ask(0)
    with pytest.raises(sb.InputError, match="'f'"):
        optimiser.tell(optimiser.ask(2))


def test_the_pick_is_the_knee_whatever_the_units_or_else_the_middle():
    kinked = np.array([[0, 1], [0.05, 0.7], [0.1, 0.4], [0.4, 0.25], [0.7, 0.12], [1, 0]])
    assert pick(kinked * [1e4, 1e-3] + 7) == (2, "knee")
    assert pick(kinked, np.array([1, 9])) == (5, "weights")
    angles = np.linspace(0, np.pi / 2, 9)
    assert pick(np.c_[np.sin(angles), np.cos(angles)]) == (4, "middle")
    assert pick(kinked[:1])[0] == 0


def test_thinning_keeps_the_best_and_the_lone_designs():
    rng = np.random.default_rng(0)
    X = np.vstack([0.5 + 0.01 * rng.random((500, 2)), [[0, 0], [1, 0], [0, 1]]])
    F = np.r_[rng.random(500), 5, 5, 5][:, None]
    rows = useful_rows(Outcome(X, F, F[:, :0]), sb.problem("branin").space, 40)
    assert len(rows) == 40
    assert {*np.argsort(F[:, 0])[:10], 500, 501, 502} <= set(rows)
