"""The tests of whole curves and of a method's cells together, on curves with a known speed."""

import numpy as np
import pytest

from surrobench.analysis.gate.baseline import Baseline, FrozenContest
from surrobench.analysis.gate.cells import Curves
from surrobench.analysis.gate.compare import compare

CALLS = np.arange(1, 41)


def contests(paces, measure="regret"):
    """Regret falls a decade in `pace` calls; an error is its pace. `paces` is (problems, seeds)."""
    made = []
    for problem, own in enumerate(paces):
        curves = 10.0 ** (-CALLS / own[:, None])
        frozen = FrozenContest(
            labels={"problem": str(problem)}, measure=measure, higher_is_better=False, floor=1e-30,
            scores={"m": dict(enumerate(curves[:, -1] if measure == "regret" else own))},
        )  # fmt: skip
        if measure == "regret":
            frozen.calls, frozen.curves = CALLS.tolist(), {"m": dict(enumerate(curves.tolist()))}
        made.append(frozen)
    return made


def statuses(old, new, measure="regret", version=2, margin=None):
    baseline = Baseline(
        format=version, versions={}, study={}, problems={}, contests=contests(old, measure)
    )
    return {f.problem: f.status for f in compare(baseline, contests(new, measure), {}, margin)}


def paces(seed, spread=0.4, shape=(10, 16)):
    return 10 * np.random.default_rng(seed).lognormal(0, spread, shape)


def test_a_worked_value():
    """The targets are 2.5, 1.5 and 0.5: the old run takes 2, 3 and 4 calls; the new 3, 4, never."""
    old, new = np.array([[9, 2, 1, 0.0]]), np.array([[9, 3, 2, 1.0]])
    before, after = Curves(np.arange(1, 5), old, new).log_calls()
    assert 10 ** np.r_[before, after] == pytest.approx(np.cbrt([2 * 3 * 4, 3 * 4 * 5]))


@pytest.mark.parametrize("measure", ["regret", "rmse"])
def test_a_loss_too_small_for_any_cell_is_caught_over_all(measure):
    old, new = paces(0), paces(1)
    found = statuses(old, 1.25 * old, measure)
    assert found.pop("all problems") == "failed"
    assert set(found.values()) == {"ok"}
    assert statuses(old, 1.3 * new, measure)["all problems"] == "failed"
    assert statuses(1.3 * old, new, measure)["all problems"] == "improved"
    assert set(statuses(old, new, measure).values()) == {"ok"}
    assert set(statuses(old, 1.25 * old, measure, margin=1e3).values()) == {"ok"}


def test_format_1_pools_nothing():
    assert set(statuses(paces(0), 1.25 * paces(0), "rmse", version=1).values()) == {"ok"}


def test_a_sure_loss_under_a_tenth_passes():
    old = paces(0, 0.01)
    assert set(statuses(old, 1.04 * old).values()) == {"ok"}
    assert set(statuses(old, 1.16 * old).values()) == {"failed"}


def test_copies_of_one_problem_are_no_more_evidence_than_one():
    copies = [np.tile(paces(seed, shape=16), (10, 1)) for seed in range(9)]
    assert "failed" not in {statuses(copies[0], new)["all problems"] for new in copies[1:]}
