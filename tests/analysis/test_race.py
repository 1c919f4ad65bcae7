from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

from surrobench.analysis.race import ENOUGH_EVIDENCE, Record, race
from surrobench.results.base import Contest
from surrobench.study.rounds import FIRST_ROUND


def raced(scores, **keys):
    return race(Contest({}, "best", pd.DataFrame(scores).rename(columns=str), **keys))


def after(outcomes):
    record = Record()
    for each in outcomes:
        record.add(each, "rival")
    return record


def test_the_evidence_is_the_integral_that_it_is_said_to_be():
    exact = quad(lambda stake: 2 * stake * (1 + stake) ** 9 * (1 - stake) ** 2, 0, 1)[0]
    assert after([-1, 0, -1, *[1] * 9]).evidence == pytest.approx(exact, rel=0.01)


def test_over_all_tosses_of_a_fair_coin_the_evidence_is_a_martingale():
    records = [after(each) for each in product([-1, 1], repeat=11)]
    assert np.mean([each.terms.sum() for each in records]) == pytest.approx(1)
    assert 0 < np.mean([each.evidence > ENOUGH_EVIDENCE for each in records]) <= 0.025


def test_the_first_round_is_the_fewest_seeds_that_can_drop_a_method():
    assert Record().losses_to_drop() == FIRST_ROUND
    records = raced(np.tile([0.0, 1.0], (20, 1)))
    assert [(each.seeds, each.dropped) for each in records.values()] == [(7, False), (7, True)]
    assert records["1"].p < 0.05 and records["1"].lost_to == {"0": 7}


def test_equal_methods_seldom_have_a_winner_however_long_they_race():
    rng = np.random.default_rng(0)
    races = [raced(rng.normal(size=(100, 2))) for _ in range(150)]
    assert sum(any(each.dropped for each in r.values()) for r in races) <= 0.05 * 150


def test_a_true_leader_wins():
    rng = np.random.default_rng(0)
    for _ in range(20):
        records = raced(
            rng.normal(size=(100, 5)) + np.array([0, 0, 1.5, 0, 0]), higher_is_better=True
        )
        assert [method for method, each in records.items() if not each.dropped] == ["2"]


def test_what_a_dropped_method_would_have_scored_later_changes_nothing():
    scores = np.random.default_rng(1).normal(size=(60, 4)) + np.array([0, 0.5, 2, 4])
    first = raced(scores)
    for j, each in enumerate(first.values()):
        scores[each.seeds :, j] = np.nan
    assert np.isnan(scores[:30]).any()
    again = raced(scores)
    assert [(r.seeds, r.evidence) for r in again.values()] == [
        (r.seeds, r.evidence) for r in first.values()
    ]


def test_crashes_lose_and_scores_under_the_floor_tie():
    records = raced(np.tile([1e-9, 1e-12, np.inf, np.inf], (20, 1)), floor=1e-6)
    assert [each.dropped for each in records.values()] == [False, False, True, True]
    assert records["0"].seeds == 20


def test_methods_that_beat_each_other_in_a_ring_are_not_all_dropped():
    contest = Contest({}, "best", pd.DataFrame(np.zeros((60, 3))).rename(columns=str))
    records = race(contest, lambda row, a, b: 1.0 if (b - a) % 3 == 1 else -1.0)
    assert not all(each.dropped for each in records.values())
