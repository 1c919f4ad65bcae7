"""A fresh process in an empty folder. Under tox, the package is the built wheel."""

import re
import subprocess
import sys

UNTOUCHED = """
import os, random, warnings
import matplotlib, numpy as np, pandas, scipy.stats, sklearn.ensemble
from threadpoolctl import threadpool_info

def state():
    threads = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    style = dict(dict.items(matplotlib.rcParams))
    streams = random.getstate(), np.random.get_state()[1].tolist()
    return list(warnings.filters), style, streams, np.geterr(), dict(os.environ), threads

before = state()
import surrobench as sb
for name in sb.__all__:
    getattr(sb, name)
for old, new in zip(before, state()):
    assert old == new, (old, new)
"""


def python(*words, folder):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_importing_prints_nothing_and_changes_no_global_state(tmp_path):
    done = python("-c", UNTOUCHED, folder=tmp_path)
    assert done.stdout + done.stderr == ""


def test_the_main_job_runs_from_init_with_no_warning(tmp_path):
    study = python("-m", "surrobench", "init", folder=tmp_path).stdout
    (tmp_path / "study.toml").write_text(re.sub(r"(?m)^budget += \d+", "budget = 30", study))
    words = "run", "study.toml", "--seeds", "1", "--jobs", "1"
    done = python("-m", "surrobench", *words, folder=tmp_path)
    assert "reversible-aerofoil" in done.stdout and "auto" in done.stdout
    assert "warn" not in done.stderr.lower()
    assert "<svg" in (tmp_path / "results/study/figures/fronts-reversible-aerofoil.svg").read_text()
