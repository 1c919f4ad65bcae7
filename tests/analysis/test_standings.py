import math

import numpy as np
import pandas as pd
import pytest

from surrobench.analysis.causes import grid
from surrobench.analysis.saving import saving
from surrobench.analysis.standings import judge
from surrobench.results.base import Contest


def contest(scores, measure="best", **keys):
    return Contest({"problem": "p"}, measure, pd.DataFrame(scores, dtype=float), **keys)


def simulated(lead, methods=4):
    rng = np.random.default_rng(0)
    for _ in range(200):
        scores = rng.normal(size=(20, methods))
        scores[:, 1] -= lead
        yield judge(contest(pd.DataFrame(scores).rename(columns=str)))


def test_identical_methods_seldom_have_a_winner():
    assert sum(each.winner is not None for each in simulated(0)) <= 16


def test_a_lead_of_one_and_a_half_deviations_is_found():
    assert sum(each.winner == "1" for each in simulated(1.5)) >= 160


def test_picking_the_leader_from_the_data_makes_no_false_differences():
    assert sum(any(g.shown for g in each.gaps.values()) for each in simulated(0, 8)) <= 16


@pytest.mark.parametrize(("methods", "needed"), [(2, 6), (5, 9), (10, 11)])
def test_the_seeds_said_to_be_needed_are_just_enough(methods, needed):
    def sweep(seeds):
        return judge(contest({str(k): k + np.arange(seeds) / 99 for k in range(methods)}))

    assert (sweep(needed - 1).seeds_needed, sweep(needed - 1).winner) == (needed, None)
    assert (sweep(needed).seeds_needed, sweep(needed).winner) == (0, "0")


def test_higher_is_better_mirrors_lower_is_better():
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 2], size=(12, 2)), columns=["a", "b"])
    low, high = judge(contest(scores)), judge(contest(-scores, higher_is_better=True))
    assert low.winner == high.winner == "a"
    assert low.gaps == high.gaps


def test_crashes_rank_last_and_stay_in_the_median():
    found = judge(contest({"flaky": [0] * 4 + [math.inf] * 6, "steady": range(1, 11)}))
    assert found.medians == {"steady": 5.5, "flaky": math.inf}
    assert judge(contest({"a": [math.inf] * 9, "b": [math.inf] * 9})).winner is None


def test_regrets_below_the_floor_are_equal():
    found = judge(contest({"a": [1e-12] * 20, "b": [1e-9] * 20}, floor=1e-6))
    assert (found.gaps["b"].p, found.gaps["b"].size) == (1, 0)


def test_other_seeds_are_compared_unpaired():
    a, b = pd.Series(np.arange(8.0)), pd.Series(np.arange(10.0, 18), index=range(8, 16))
    gap = judge(contest({"a": a, "b": b})).gaps["b"]
    assert (gap.test, gap.shown, gap.size) == ("unpaired", 1, 10)
    assert gap.p == pytest.approx(2 / math.comb(16, 8))
    assert gap.low < 10 < gap.high


def test_a_better_median_that_loses_seed_for_seed_does_not_win():
    a = np.arange(21.0)
    b = a - 0.5
    b[10] = 10.2
    found = judge(contest({"a": a, "b": b}))
    assert (found.leader, found.winner, found.gaps["b"].shown) == ("a", None, -1)


def test_folds_are_tested_as_dependent():
    index = pd.MultiIndex.from_product([range(20), range(5)])
    folds = pd.DataFrame({"a": 1.0, "b": np.tile([1.3, 0.9, 1.2, 1.0, 1.1], 20)}, index)
    scores = folds.groupby(level=0).mean()
    assert judge(contest(scores)).winner == "a"
    assert judge(contest(scores, folds=folds)).winner is None


def curves(hits, budget=100):
    """A loss that falls from 1 to 0 at each run's hit."""
    return pd.DataFrame([(np.arange(1, budget + 1) < hit) * 1.0 for hit in hits])


def test_runs_that_miss_the_target_count_against_the_saving():
    baseline = curves([80] * 5)
    saved = saving(contest({}), curves([10, 20, 40, math.inf, math.inf]), baseline)
    assert (saved.calls, saved.baseline_calls, saved.share, saved.reached) == (40, 80, 0.5, 3)
    assert (saved.low, saved.high) == (-math.inf, 0.875)
    assert saving(contest({}), curves([1, 1, 999, 999, 999]), baseline).calls == math.inf


def test_a_baseline_that_scores_nothing_gives_no_saving():
    assert saving(contest({}), curves([5]), curves([5]) + math.inf) is None
    volume = contest({}, "hypervolume", higher_is_better=True)
    assert saving(volume, curves([5]), 0 * curves([5])) is None


def test_the_variance_is_split_between_its_causes():
    cells = {"s+a": -3 - 1, "s+b": -3 + 1, "t+a": 3 - 1, "t+b": 3 + 1}
    runs = pd.DataFrame(
        {"method": m, "strategy": m[0], "surrogate": m[2], "status": "done"} for m in cells
    )
    found = grid(runs, contest({m: [mean - 2, mean + 2] for m, mean in cells.items()}))
    expected = {"strategy": 9 / 14, "surrogate": 1 / 14, "pairing": 0, "seed": 4 / 14}
    assert found.shares == pytest.approx(expected)
    assert found.medians.loc["t", "a"] == 2
