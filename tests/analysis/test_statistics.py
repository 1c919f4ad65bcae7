import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from surrobench.analysis import statistics


def test_worked_values():
    assert statistics.holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    assert statistics.a12(np.array([1, 2, 3]), np.array([2, 4, 5])) == pytest.approx(0.833333)
    assert [statistics.seeds_needed(k) for k in (1, 10, 45)] == [6, 9, 11]


@pytest.mark.parametrize("size", [5, 20, 45, 200])
def test_signed_rank_test_is_scipys(size):
    d = np.random.default_rng(size).normal(0.3, size=size)
    assert statistics.signed_rank_test(d)[0] == pytest.approx(stats.wilcoxon(d).pvalue)


@given(st.lists(st.sampled_from([-math.inf, -2, -1, 0, 1, 2, 3, math.inf]), max_size=9))
def test_signed_rank_test_counts_every_signing_with_ties_and_infinities(values):
    d = np.array([each for each in values if each], dtype=float)
    ranks = stats.rankdata(np.abs(d))
    signings = 2 * (np.arange(2 ** len(d))[:, None] >> np.arange(len(d)) & 1) - 1
    expected = np.mean(np.abs(signings @ ranks) >= abs(np.sign(d) @ ranks))
    assert statistics.signed_rank_test(np.array(values, dtype=float))[0] == pytest.approx(expected)


def test_two_crashes_and_round_off_are_no_difference():
    x, y = np.array([math.inf, 0.1 + 0.2, 1, 2]), np.array([math.inf, 0.3, math.inf, 1])
    assert statistics.differences(x, y).tolist() == [0, 0, -math.inf, 1]


def test_tied_samples_cannot_show_more_than_their_size_allows():
    assert statistics.rank_sum_test(np.zeros(3), np.ones(3)) == (0.1, -1)
    assert statistics.rank_sum_test(np.ones(30), np.ones(30)) == (1, 0)


def test_repeating_cross_validation_adds_little_evidence():
    d = np.array([0.3, -0.1, 0.2, 0.0, 0.1])
    t = 0.1 / math.sqrt(0.025 * (1 / 5 + 1 / 4))
    assert statistics.corrected_t_test(d, 5)[0] == pytest.approx(2 * stats.t.sf(t, 4))
    assert stats.ttest_1samp(np.tile(d, 100), 0).pvalue < 1e-9
    assert statistics.corrected_t_test(np.tile(d, 100), 5)[0] > 0.1
