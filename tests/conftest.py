import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def public_data():
    if not (folder := os.environ.get("SURROBENCH_TEST_DATA")):
        pytest.skip("SURROBENCH_TEST_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture
def run_study(tmp_path):
    """Run a study in this process, with no report."""
    import surrobench as sb

    def run(out="results", jobs=1, **keys):
        study = sb.Study(**({"base": tmp_path} | keys))
        return sb.run(study, tmp_path / out, jobs=jobs, report=False, quiet=True)

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Call the command line in this process: (exit status, standard output, standard error)."""
    from surrobench.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*words):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["surrobench", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return call
