"""A real scheduler and worker processes, on loopback."""

import importlib.util
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
import pytest

import surrobench as sb
from surrobench.core.errors import Interrupted
from surrobench.study.cluster import connect

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("distributed"), reason="no extra 'cluster'"
)


@contextmanager
def cluster_of(workers):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    before = dict(os.environ)
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster:
        os.environ.clear()  # a nanny changes it
        os.environ.update(before)
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(2) as own:
        yield own


@contextmanager
def worker_of(cluster, *options):
    words = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    words += ["--host", "127.0.0.1", "--nthreads", "1", "--no-dashboard", *options]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def run(cluster, folder, problem="branin", strategy="random", budget=1, seeds=1):
    study = sb.Study(problems=[problem], strategies=[strategy], budget=budget, seeds=seeds)
    return sb.run(study, folder / "out", scheduler=cluster.scheduler_address, report=False)


def eventually(condition):
    return any(condition() or time.sleep(0.02) for _ in range(3000))


def test_the_numbers_are_the_same_when_a_worker_is_killed(cluster, tmp_path):
    mark = tmp_path / "under way"

    def slow(oracle, rng):
        while True:
            oracle.evaluate(rng.random(2))
            if oracle.spent == 3 and not mark.exists():
                mark.write_text(str(os.getppid()))  # the Dask worker
                time.sleep(60)

    def kill_one():
        while not (mark.exists() and mark.read_text()):
            time.sleep(0.005)
        os.kill(int(mark.read_text()), 9)

    study = sb.Study(problems=["branin"], strategies=[slow, "random"], budget=20, seeds=4)
    killer = threading.Thread(target=kill_one, daemon=True)
    killer.start()
    remote = sb.run(study, tmp_path / "remote", scheduler=cluster.scheduler_address, report=False)
    killer.join()
    local = sb.run(study, tmp_path / "local", jobs=1, report=False)
    assert not psutil.pid_exists(int(mark.read_text()))
    pd.testing.assert_frame_equal(
        *(r.evaluations.drop(columns="call_seconds") for r in (remote, local))
    )


@pytest.mark.parametrize(
    ("target", "stand_in", "message"),
    [
        ("surrobench.study.cluster.key", lambda: "other", "another version"),
        ("pathlib.Path.touch", lambda self: None, "does not see the results folder"),
    ],
)
def test_unfit_workers_are_refused_at_the_start(
    cluster, tmp_path, monkeypatch, target, stand_in, message
):
    monkeypatch.setattr(target, stand_in)
    study = sb.Study(problems=["branin"], strategies=["random"], budget=5, seeds=1)
    with pytest.raises(sb.InputError, match=message):
        sb.run(study, tmp_path, scheduler=cluster.scheduler_address)
    assert not list((tmp_path / "runs").iterdir())


def test_a_run_that_kills_its_process_takes_no_queued_run_with_it(cluster, tmp_path):
    def fatal(oracle, rng):
        if oracle.seed == 0:
            os._exit(9)
        oracle.evaluate([0.5, 0.5])

    runs = run(cluster, tmp_path, strategy=fatal, seeds=5).runs
    assert runs["status"].tolist() == ["crashed"] + ["done"] * 4


def test_a_run_that_dask_blames_for_a_dead_worker_is_tried_alone(tmp_path):
    import dask

    def unlucky(oracle, rng):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getppid(), 9)
            time.sleep(60)
        oracle.evaluate([0.5, 0.5])

    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), cluster_of(1) as cluster:
        runs = run(cluster, tmp_path, strategy=unlucky, seeds=3).runs
    assert runs["status"].tolist() == ["done"] * 3


@pytest.mark.parametrize("gone", ["worker", "scheduler"])
def test_the_end_of_the_allocation_stops_a_study_that_can_go_on(
    cluster, tmp_path, monkeypatch, gone
):
    if gone == "worker":
        monkeypatch.setattr("surrobench.study.cluster.GRACE_SECONDS", 1)

    def waiting(oracle, rng):
        oracle.evaluate([0.25, 0.5])
        if not (tmp_path / "began").exists():
            (tmp_path / "began").touch()
            time.sleep(60)
        oracle.evaluate([0.5, 0.5])

    def end():
        eventually((tmp_path / "began").exists)
        worker.kill()
        if gone == "scheduler":
            short.close()

    with cluster_of(0) as short, worker_of(short, "--no-nanny") as worker:
        threading.Thread(target=end, daemon=True).start()
        with pytest.raises(Interrupted, match="same command goes on"):
            run(short, tmp_path, strategy=waiting, budget=2)
    results = run(cluster, tmp_path, strategy=waiting, budget=2)
    assert results.runs["status"].tolist() == ["done"] and len(results.evaluations) == 2


MODEL = """
import multiprocessing, pathlib, time
def f(x):
    mark = pathlib.Path(__file__).with_name(f"busy{x}")
    mark.touch()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        y = pool.apply(abs, [-x])
    time.sleep(0.05)
    busy = len(list(mark.parent.glob("busy*")))
    mark.unlink()
    return {"y": busy + y - x}
"""


@pytest.mark.parametrize("in_process", ["true", "false"])
def test_a_solver_has_one_call_a_thread_and_may_use_multiprocessing(cluster, tmp_path, in_process):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "p.toml").write_text(
        f"function = 'model.py:f'\nin_process = {in_process}\n"
        "variables.x = { low = 0, high = 1 }\nobjectives.y = 'min'"
    )

    def batch(oracle, rng):
        oracle.evaluate(rng.random((4, 1)))

    results = run(cluster, tmp_path, str(tmp_path / "p.toml"), batch, budget=4)
    assert results.evaluations["y"].tolist() == pytest.approx([1] * 4)


def test_work_gets_the_users_thread_settings_and_not_the_nannys(tmp_path, monkeypatch):
    names = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
    for name in names:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MKL_NUM_THREADS", "1")  # for the worker; like the nanny's
    with cluster_of(0) as cluster, worker_of(cluster):
        monkeypatch.setenv("MKL_NUM_THREADS", "5")  # for the command
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
        with connect(cluster.scheduler_address, tmp_path) as remote:
            seen = remote.submit(lambda: [os.getenv(name) for name in names]).result()
    assert seen == [None, "1", "2"]


def test_a_future_raises_the_works_error_and_leaving_ends_unfinished_work(cluster, tmp_path):
    def endless():
        (tmp_path / "draft").write_text(str(os.getpid()))
        (tmp_path / "draft").rename(tmp_path / "pid")
        time.sleep(300)

    with connect(cluster.scheduler_address, tmp_path) as remote:
        with pytest.raises(FileNotFoundError):
            remote.submit(os.stat, tmp_path / "missing").result()
        with pytest.raises(sb.InputError, match="picklable"):
            remote.submit(print, threading.Lock())
        remote.submit(endless)
        assert eventually((tmp_path / "pid").exists)
    assert eventually(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())))


def test_a_pilots_true_calls_are_made_on_the_cluster(cluster, tmp_path):
    def function(designs):
        return {"y": designs["x"], "pid": [os.getpid()] * len(designs["x"])}

    problem = sb.Problem(
        "p", [sb.Variable("x")], [sb.Output("y", "min"), sb.Output("pid")], function
    )
    study = sb.Study(problems=[problem], strategies=["random"], budget=1, seeds=1, pilot=6)
    sb.run(study, tmp_path, scheduler=cluster.scheduler_address, report=False)
    calls = pd.read_csv(tmp_path / "pilot-p.csv")
    assert len(calls) == 6 and calls["y"].equals(calls["x"])
    assert os.getpid() not in calls["pid"].tolist()
