"""Verdicts that chance, a third method or a rival's crashes must not decide."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import surrobench as sb
from surrobench.analysis.across import mean_ranks
from surrobench.analysis.statistics import sign_test
from surrobench.metrics.pareto import front_of
from surrobench.metrics.scales import ideal_and_nadir
from surrobench.report.overall import overall
from surrobench.results.base import Contest, Results

A, B = [(0, 10), (1, 6), (10, 0)], [(3, 3), (4, 2.5)]


def plane(designs):
    return {"f1": designs["a"], "f2": designs["b"]}


PLANE = sb.Problem(
    "plane",
    [sb.Variable(name, -100, 1100) for name in "ab"],
    [sb.Output("f1", "min"), sb.Output("f2", "min")],
    plane,
    cheap=True,
)


def near(**points):
    """For each label, a strategy that evaluates those points with a little jitter."""

    def strategy(own):
        def visit(oracle, rng):
            oracle.evaluate((np.array(own) + 0.005 * rng.random((len(own), 2)) + 100) / 1200)

        return visit

    return [{"name": strategy(own), "label": label} for label, own in points.items()]


def scales(points):
    pool = np.array(points, dtype=float)
    return np.array(ideal_and_nadir(pool[front_of(pool)], pool)).tolist()


@pytest.mark.parametrize("stray", [[(-0.05, 1000)], [(1000, -1)], [(-0.05, 50), (999, -0.1)]])
def test_a_last_placed_extreme_point_leaves_the_winner_alone(run_study, stray):
    assert scales(A + B + stray) == [[0, 0], [10, 10]]
    results = run_study(problems=[PLANE], strategies=near(A=A, B=B, C=stray), budget=3, seeds=8)
    assert sb.standings(results)[0].winner == "B"


def test_a_true_trade_off_that_moves_the_scales_cannot_reverse_a_verdict(run_study):
    keys = {"problems": [PLANE], "budget": 3, "seeds": 8}
    assert sb.standings(run_study(strategies=near(A=A, B=B), **keys))[0].winner == "B"
    results = run_study("three", strategies=near(A=A, B=B, C=[(-10, 60)]), **keys)
    ranked = sb.standings(results)[0]
    assert (ranked.leader, ranked.winner, ranked.gaps["B"].shown) == ("A", None, 0)
    assert "The gap to B depends on the other methods" in " ".join(
        sb.verdicts(results)[0].sentences
    )


def test_no_pair_is_ever_significant_both_ways(run_study):
    rng, seen = np.random.default_rng(0), set()
    points = {name: np.sort(rng.lognormal(0, 1.5, (2, 2)), axis=0) for name in "ABCDE"}
    points = {name: np.c_[each[:, 0], each[::-1, 1]] for name, each in points.items()}
    for names in ("AB", "CD", "ABC", "ABD", "ACD", "BCD", "ABE", "CDE", "ABCDE"):
        strategies = near(**{name: points[name] for name in names})
        results = run_study(names, problems=[PLANE], strategies=strategies, budget=2, seeds=9)
        ranked = sb.standings(results)[0]
        seen |= {(ranked.leader, m)[:: gap.shown] for m, gap in ranked.gaps.items() if gap.shown}
    assert len(seen) >= 4
    assert not {pair[::-1] for pair in seen} & seen


def test_score_keeps_its_order_beside_an_extreme_point():
    table = pd.DataFrame([*A, *B, (-0.01, 1000)], columns=["f", "g"]).assign(who=list("AAABBC"))
    two, three = (sb.score(t, {"f": "min", "g": "min"}, "who") for t in (table[:5], table))
    assert three["hypervolume"].tolist() == pytest.approx([*two["hypervolume"], 0])


def test_penalties_do_not_stretch_the_scales_and_true_ends_do():
    assert scales([(1, 9), (2, 4), (3, 2), (6, 1.5), (7, 7), (1e3, 1)]) == [[1, 1.5], [6, 9]]
    assert scales([(1, 1), (2, 3), (4, 2), (1e3, 1e3)]) == [[1, 1], [4, 3]]
    assert scales([(0, 1), (0.001, 0.999), (1, 0)]) == [[0, 0], [1, 1]]
    assert scales([(0, 1), (1, 0)]) == [[0, 0], [1, 1]]
    assert scales([(x, 1 / x) for x in np.geomspace(0.01, 100, 17)]) == [[0.01] * 2, [100] * 2]


def test_a_penalty_does_not_raise_the_floor_of_regret(run_study):
    def tiny(designs):
        return {"f": np.where(designs["x"] > 0.8, 1e3, 1e-8 * designs["x"])}

    problem = sb.Problem("p", [sb.Variable("x")], [sb.Output("f", "min")], tiny, optimum=0.0)
    results = run_study(problems=[problem], strategies=["grid"], budget=10, seeds=1)
    assert results.contests[0].floor == pytest.approx(1e-14, abs=0)


def results_of(scores):
    """From scores of the shape (problems, seeds, methods)."""
    contests = [
        Contest({"problem": str(i)}, "best", pd.DataFrame(each).rename(columns=str))
        for i, each in enumerate(scores)
    ]
    index = pd.MultiIndex.from_product(
        map(range, scores.shape), names=["problem", "seed", "method"]
    )
    runs = index.to_frame(index=False).astype({"problem": str, "method": str})
    stored = SimpleNamespace(manifest=SimpleNamespace(study={}))
    return Results(stored, runs.assign(status="done", reason=""), contests, None, None)


def said(scores):
    return " ".join(next(overall(results_of(scores))).sentences)


@pytest.mark.parametrize(("problems", "named"), [(4, 0), (5, 0), (8, 2), (11, 24)])
def test_two_equal_methods_win_no_more_often_than_a_coin_would(problems, named):
    """Of the 2ⁿ equally likely outcomes, those with an overall winner."""
    found = 0
    for wins in range(problems + 1):
        scores = np.zeros((problems, 3, 2))
        scores[:, :, 0] = np.where(np.arange(problems) < wins, -1, 1)[:, None]
        won = mean_ranks(results_of(scores)).winner is not None
        found += won * stats.binom.pmf(wins, problems, 0.5) * 2**problems
    assert found == pytest.approx(named)
    assert found <= 0.05 * 2**problems


def test_the_sign_test_is_scipys():
    d = np.r_[np.ones(70), -np.ones(45), 0]
    assert sign_test(d) == pytest.approx((stats.binomtest(70, 115).pvalue, 1))


def test_lucky_seeds_do_not_win_once_for_every_variant_of_a_problem():
    rng = np.random.default_rng(0)
    variants = [np.tile(rng.normal(size=(10, 2)), (8, 1, 1)) for _ in range(10)]
    assert sum(mean_ranks(results_of(each)).winner is not None for each in variants) <= 1


@pytest.mark.parametrize(("methods", "needed"), [(2, 6), (3, 7), (5, 9)])
def test_the_problems_said_to_be_needed_are_just_enough(methods, needed):
    sweep = np.tile(np.arange(float(methods)), (needed, needed, 1))
    assert said(sweep).endswith("That is significantly better than every other method's.")
    assert f"no overall winner: {methods} methods need at least {needed} problems" in said(
        sweep[1:]
    )
    assert "takes the problems to be unrelated" in said(sweep[:, :3])


def test_bystanders_that_move_the_mean_ranks_do_not_move_the_test():
    """0 beats 1 on 17 problems of 20, and on the rest falls behind seven bystanders too."""
    usual, rare = [0, 1, *range(2, 9)], [8, 0, *range(1, 8)]
    scores = np.array([usual] * 17 + [rare] * 3, dtype=float)[:, None, :]
    found = mean_ranks(results_of(scores))
    assert found.ranks.columns[0] == "1"
    assert not found.beats.loc["1", "0"]


def broken(oracle, rng):
    raise RuntimeError("too old")


def flaky(oracle, rng):
    if oracle.seed:
        raise RuntimeError("too old")
    oracle.evaluate(np.zeros((1, 2)))


def test_a_win_over_crashes_is_never_the_first_thing_said(run_study):
    keys = {"problems": ["branin", {"name": "branin", "label": "again"}], "budget": 4, "seeds": 7}
    both, first, _ = sb.verdicts(run_study(strategies=["random", broken], **keys))
    assert "crashed runs ranked last (14 of 14 for broken)" in both.sentences[0]
    assert first.sentences[0].startswith("Nothing to compare: every run of broken crashed.")
    first = sb.verdicts(run_study(strategies=["random", flaky], **keys))[1]
    assert first.sentences[0].startswith("With crashed runs ranked last (6 of 7 for flaky), random")
