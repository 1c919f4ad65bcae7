"""Keeping, sharing and limiting calls."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from surrobench.core.definition import Output
from surrobench.core.errors import SimulatorError
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.processes.program import CallFailed
from surrobench.simulators.caller import identity_of
from surrobench.simulators.kept import KeptCalls
from surrobench.simulators.solver import CallSolver
from surrobench.storage import calls as store

Y = [Output("y", "min")]
_STARTING = threading.Lock()


def xs(*values):
    return {"x": np.array(values, dtype=float)}


def counted(answer=lambda x: {"y": x * x}):
    calls = []

    def call(design):
        calls.append(design["x"])
        return answer(design["x"])

    return call, calls


def bound(call, folder, jobs=1, outputs=Y, identity="one", stream=(), **options):
    """A function of designs that keeps its calls, and does not look for noise."""
    solver = CallSolver(call, identity, outputs=outputs, thread_safe=True, **options)
    problem = Problem("p", [Variable("x", -1, 1000)], outputs, solver)
    with _STARTING:
        kept = KeptCalls.now(folder, identity_of(problem))
        kept.begin(problem, paying=False)
    lookup = replace(kept.lookup(problem, stream, jobs, jobs), repeats=False)

    def answer(designs):
        simulated = lookup.simulate(designs)
        return simulated.outputs | {"failure": simulated.failure, "call_seconds": simulated.seconds}

    answer.log = lookup.caller.log
    return answer


def test_calls_are_kept_with_their_arrays_and_durations(tmp_path):
    call, calls = counted(lambda x: {"y": x / 3, "file": np.full((2, 3), x / 7)})
    outputs = [*Y, Output("file", shape=(2, 3))]
    assert bound(call, tmp_path, outputs=outputs).log.typical_seconds is None
    first = bound(call, tmp_path, outputs=outputs)(xs(1, 2))
    solver = bound(call, tmp_path, outputs=outputs)
    again = solver(xs(2, 1))
    assert sorted(calls) == [1, 2]
    assert again["y"].tolist() == [2 / 3, 1 / 3]
    assert again["file"][:, 1, 2].tolist() == [2 / 7, 1 / 7]
    assert again["call_seconds"] == first["call_seconds"][::-1]
    assert solver.log.typical_seconds == pytest.approx(np.mean(first["call_seconds"]), abs=1e-6)


def test_a_new_output_costs_a_call_only_if_it_was_not_returned(tmp_path):
    answers = {"y": 1.0, "extra": 2}
    call, calls = counted(lambda x: answers)
    bound(call, tmp_path)(xs(1))
    assert bound(call, tmp_path, outputs=[Output("extra")])(xs(1))["extra"] == [2]
    assert len(calls) == 1
    answers["new"] = 3.0
    assert bound(call, tmp_path, outputs=[Output("new")])(xs(1))["new"] == [3]
    assert len(calls) == 2


def test_a_failure_is_kept_until_the_settings_change(tmp_path):
    call, calls = counted(lambda x: {"y": 1 / x})
    bound(call, tmp_path)(xs(4))
    assert "ZeroDivisionError" in bound(call, tmp_path)(xs(0))["failure"][0]
    calls.clear()
    assert bound(call, tmp_path)(xs(0))["failure"][0] and not calls
    assert bound(call, tmp_path, retries=1)(xs(0))["failure"][0] and calls == [0, 0]


def test_a_line_cut_short_costs_its_own_call_only(tmp_path):
    call, calls = counted()
    solver = bound(call, tmp_path)
    solver(xs(3)), solver(xs(4))
    (file,) = tmp_path.glob("calls/*/calls.jsonl")
    file.write_bytes(file.read_bytes()[:-3])
    for _ in range(2):
        assert bound(call, tmp_path)(xs(3, 4))["y"].tolist() == [9, 16]
    assert calls == [3, 4, 4]


def test_the_default_identity_follows_the_code(tmp_path):
    def solve(call):
        return bound(call, tmp_path, identity="")(xs(3))["y"][0]

    assert solve(lambda design: design["x"] + 1) == 4
    assert solve(lambda design: design["x"] + 2) == 5


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (None, "no output"),
        ("diverged", "no output"),
        ({"Y": 1.0}, "no output"),
        ({"y": None}, "not a number"),
        ({"y": "1.5"}, "not a number"),
        ({"y": 1j}, "not a number"),
        ({"y": np.nan}, "not finite"),
        ({"y": -np.inf}, "not finite"),
        ({"y": [1, 2]}, "wrong shape"),
        ({"y": 1.0, "failure": "no mesh: cell 7"}, "no mesh"),
        (KeyError("k"), "KeyError"),
        (SystemExit(0), "SystemExit"),
        (CallFailed("stalled"), "stalled"),
    ],
)
def test_a_bad_answer_fails_its_own_design_only(answer, kind):
    def call(design):
        if design["x"] and isinstance(answer, BaseException):
            raise answer
        return answer if design["x"] else {"y": 5}

    result = CallSolver(call, outputs=Y)(xs(1, 0))
    assert [reason.partition(":")[0] for reason in result["failure"]] == [kind, ""]
    np.testing.assert_array_equal(result["y"], [np.nan, 5])


@pytest.mark.parametrize(("jobs", "max_parallel", "cap"), [(3, None, 3), (4, 2, 2)])
def test_calls_in_flight_reach_the_cap_of_all_runs_and_never_pass_it(
    tmp_path, jobs, max_parallel, cap
):
    flying, counts, full = set(), [], threading.Event()

    def call(design):
        flying.add(design["x"])
        counts.append(len(flying))
        if len(flying) >= cap:
            full.set()
        assert full.wait(30)
        time.sleep(0.01)
        flying.remove(design["x"])
        return 0.0

    def run(k):
        solver = bound(call, tmp_path, jobs, max_parallel=max_parallel)
        return solver(xs(*range(10 * k, 10 * k + 6)))["failure"]

    with ThreadPoolExecutor(3) as runs:
        assert list(runs.map(run, range(3))) == [[""] * 6] * 3
    assert max(counts) == cap


@pytest.mark.parametrize(("noisy", "paid"), [(False, 4), (True, 12)])
def test_runs_that_ask_at_once_share_a_call_unless_it_is_noisy(tmp_path, noisy, paid):
    call, calls = counted(lambda x: time.sleep(0.02) or np.random.default_rng().random())
    with ThreadPoolExecutor(3) as runs:
        answers = runs.map(
            lambda run: bound(call, tmp_path, 4, stream=[run], noisy=noisy)(xs(1, 2, 3, 4)), "abc"
        )
    assert len({y for answer in answers for y in answer["y"]}) == len(calls) == paid


def test_a_noisy_batch_that_was_interrupted_repeats_no_finished_call(tmp_path):
    def answer(x):
        if len(calls) == 3:
            raise KeyboardInterrupt
        return float(len(calls))

    call, calls = counted(answer)
    with pytest.raises(KeyboardInterrupt):
        bound(call, tmp_path, noisy=True)(xs(1, 1, 1, 1))
    assert sorted(bound(call, tmp_path, noisy=True)(xs(1, 1, 1, 1))["y"]) == [1, 2, 4, 5]
    assert sorted(bound(call, tmp_path, noisy=True, stream=[2])(xs(1, 1))["y"]) == [6, 7]


def test_it_gives_up_on_a_solver_that_has_never_answered(tmp_path):
    call, calls = counted(lambda x: 1 / 0)
    solver = bound(call, tmp_path)
    solver(xs(*range(6)))
    with pytest.raises(SimulatorError, match="division by zero"):
        solver(xs(*range(6, 100)))
    assert len(calls) == 10


def test_it_goes_on_through_a_grid_that_begins_with_failures(tmp_path):
    solver = bound(lambda design: design["x"] if design["x"] >= 30 else None, tmp_path)
    assert np.isnan(solver(xs(*range(90)))["y"]).sum() == 30


def test_quick_failures_wait_for_a_slow_success_before_giving_up(tmp_path):
    def answer(x):
        if x == calls[0]:
            while len(calls) < 11:
                time.sleep(0.01)
            time.sleep(0.1)
            return 1.0
        return None

    call, calls = counted(answer)
    assert np.isfinite(bound(call, tmp_path, 3)(xs(*range(20)))["y"]).sum() == 1


def test_retries_stop_at_the_first_success(tmp_path):
    call, calls = counted(lambda x: 1.0 if len(calls) > 4 else None)
    solver = CallSolver(call, outputs=Y, retries=2)
    assert solver(xs(1))["failure"][0] and len(calls) == 3
    assert solver(xs(2))["y"] == [1] and len(calls) == 5


def test_a_full_disk_is_raised_and_is_no_failed_design(tmp_path, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    for solver in (bound(full, tmp_path), bound(full, tmp_path, folders=True)):
        with pytest.raises(OSError, match="No space"):
            solver(xs(1))
    monkeypatch.setattr(store.CallLog, "add", full)
    with pytest.raises(OSError, match="No space"):
        bound(lambda design: 1.0, tmp_path, 2)(xs(1, 2))


def test_quick_calls_stop_being_kept_but_a_slow_one_is_kept(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(store, "QUICK_KEPT", 20)

    def call(design):
        now[0] += 0.01 if design["x"] < 0 else 1e-6
        return 1.0

    (solver := bound(call, tmp_path))(xs(*range(200)))
    assert len(solver.log.successes) == 20
    solver(xs(-1, 300))
    assert len(solver.log.successes) == 21
