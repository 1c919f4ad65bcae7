"""Worker processes."""

import os
import sys
import time

import psutil
import pytest

import surrobench as sb


def test_a_method_may_print_and_read_without_upsetting_its_worker(run_study, capfd):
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
def test_a_run_whose_worker_died_is_tried_again_though_a_fork_lives_on(run_study, tmp_path):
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
    psutil.Process(int((tmp_path / "fork").read_text())).kill()
    assert runs["status"].tolist() == ["done"] * 3


def test_a_worker_starts_without_heavy_libraries(run_study):
    def look(oracle, rng):
        assert not {"pandas", "scipy", "pydantic", "joblib"} & sys.modules.keys()
        oracle.evaluate([0.5])

    problem = sb.Problem("p", [sb.Variable("x")], [sb.Output("y", "min")], lambda d: {"y": d["x"]})
    runs = run_study(problems=[problem], strategies=[look], budget=1, seeds=2, jobs=2).runs
    assert runs["status"].tolist() == ["done"] * 2
