"""What a user sees of a study that runs in several processes."""

import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest


def lives(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    return any(condition() or time.sleep(0.02) for _ in range(3000))


def test_a_method_may_print_and_read_without_upsetting_its_worker(run_study, capfd, one_worker):
    def chatty(oracle, rng):
        os.write(1, b"from compiled code\n")
        assert sys.stdin.read() == ""
        oracle.evaluate([0.5, 0.5])

    runs = run_study(problems=["branin"], strategies=[chatty], budget=1, seeds=4, jobs=2).runs
    assert runs["status"].tolist() == ["done"] * 4
    out, err = capfd.readouterr()
    assert not out and err.count("from compiled code") == 4


def test_an_error_in_one_worker_ends_the_others_at_once(run_study, tmp_path):
    def stopping(oracle, rng):
        if oracle.seed:
            (tmp_path / "draft").write_text(str(os.getpid()))
            (tmp_path / "draft").rename(tmp_path / "pid")
            time.sleep(60)
            (tmp_path / "late").touch()
        while not (tmp_path / "pid").exists():
            time.sleep(0.01)
        raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        run_study(problems=["branin"], strategies=[stopping], budget=1, seeds=2, jobs=2)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert not (tmp_path / "late").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_run_whose_worker_died_is_tried_again_and_what_it_started_is_ended(run_study, tmp_path):
    def unlucky(oracle, rng):
        if oracle.seed == 0 and not (tmp_path / "fork").exists():
            if not (pid := os.fork()):
                time.sleep(60)
                (tmp_path / "late").touch()
            (tmp_path / "fork").write_text(str(pid))
            os._exit(9)
        oracle.evaluate([0.5, 0.5])

    runs = run_study(problems=["branin"], strategies=[unlucky], budget=1, seeds=3, jobs=2).runs
    assert not (tmp_path / "late").exists()
    assert not lives(int((tmp_path / "fork").read_text()))
    assert runs["status"].tolist() == ["done"] * 3


def test_a_method_that_cannot_be_pickled_runs_in_the_main_process(run_study, one_worker):
    lock, pids = threading.Lock(), []

    def locking(oracle, rng):
        with lock:
            pids.append(os.getpid())
        oracle.evaluate([0.5, 0.5])

    study = {"problems": ["branin"], "strategies": [locking, "random"], "budget": 1, "seeds": 2}
    assert run_study(**study, jobs=2).runs["status"].tolist() == ["done"] * 4
    assert pids == [os.getpid()] * 2


def test_what_a_method_wrote_to_a_file_that_it_left_open_is_kept(run_study, tmp_path, one_worker):
    def careless(oracle, rng):
        vars(sys).setdefault("logs", []).append((tmp_path / f"log{oracle.seed}").open("w"))
        sys.logs[-1].write("noted")
        oracle.evaluate([0.5, 0.5])

    run_study(problems=["branin"], strategies=[careless], budget=1, seeds=2, jobs=2)
    assert [file.read_text() for file in tmp_path.glob("log?")] == ["noted"] * 2


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
@pytest.mark.parametrize(("send", "name"), [("killpg", "SIGINT"), ("kill", "SIGKILL")])
def test_the_solvers_of_a_stopped_study_get_one_sigterm_and_time_to_act(tmp_path, send, name):
    (tmp_path / "solve.sh").write_text(
        """trap 'sleep 0.2 && touch "$1/cancelled$$"' TERM\ntouch "$1/began$$"; sleep 300 & wait"""
    )
    (tmp_path / "p.toml").write_text(
        "command = ['sh', '{here}/solve.sh', '{here}', '{x}']\n"
        "variables.x = { low = 0, high = 1 }\nobjectives.y = 'min'"
    )
    (tmp_path / "s.toml").write_text(
        "problems = 'p.toml'\nstrategies = 'random'\nbudget = 1\nseeds = 2"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "surrobench", "run", "s.toml", "--jobs", "2"],
        cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as study:  # fmt: skip
        began = eventually(lambda: len(list(tmp_path.glob("began*"))) == 2)
        getattr(os, send)(study.pid, getattr(signal, name))
        assert began and "Traceback" not in study.communicate()[1]
    assert eventually(lambda: len(list(tmp_path.glob("cancelled*"))) == 2)
