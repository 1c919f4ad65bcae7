"""A real scheduler and two worker processes, on loopback."""

import importlib.util
import os
import threading
import time

import pandas as pd
import pytest

import surrobench as sb

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("distributed"), reason="no extra 'cluster'"
)


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as own,
    ):
        yield own


def test_the_numbers_are_the_same_when_a_worker_is_killed(client, tmp_path):
    mark = tmp_path / "under way"

    def slow(oracle, rng):
        while True:
            oracle.evaluate(rng.random(2))
            if oracle.spent == 3 and not mark.exists():
                mark.write_text(str(os.getpid()))
            time.sleep(0.01)

    def kill_one():
        while not (mark.exists() and mark.read_text()):
            time.sleep(0.005)
        os.kill(int(mark.read_text()), 9)

    study = sb.Study(problems=["branin"], strategies=[slow, "random"], budget=20, seeds=4)
    killer = threading.Thread(target=kill_one, daemon=True)
    killer.start()
    remote = sb.run(study, tmp_path / "remote", scheduler=client.scheduler.address, report=False)
    killer.join()
    local = sb.run(study, tmp_path / "local", jobs=1, report=False)
    journals = [path.read_text() for path in (tmp_path / "remote/runs").iterdir()]
    assert any(text.count('"start"') > 1 for text in journals)
    pd.testing.assert_frame_equal(
        *(r.evaluations.drop(columns="call_seconds") for r in (remote, local))
    )


@pytest.mark.parametrize(
    ("target", "stand_in", "message"),
    [
        ("surrobench.study.cluster.package_digest", lambda: "other", "another version"),
        ("pathlib.Path.touch", lambda self: None, "does not see the results folder"),
    ],
)
def test_unfit_workers_are_refused_at_the_start(
    client, tmp_path, monkeypatch, target, stand_in, message
):
    monkeypatch.setattr(target, stand_in)
    study = sb.Study(problems=["branin"], strategies=["random"], budget=5, seeds=1)
    with pytest.raises(sb.InputError, match=message):
        sb.run(study, tmp_path, scheduler=client.scheduler.address)
    assert not list((tmp_path / "runs").iterdir())
