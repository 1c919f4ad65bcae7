import pytest

from surrobench.study import pool


@pytest.fixture
def one_worker(monkeypatch):
    """With several jobs, runs leave this process for one worker alone: each is slow to start."""
    spread = pool._spread
    monkeypatch.setattr(pool, "_spread", lambda tasks, folder, jobs: spread(tasks, folder, 1))
