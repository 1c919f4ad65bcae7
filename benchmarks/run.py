"""Print every figure of docs/performance.md: python benchmarks/run.py

It needs the extras `test` and `suites`. The rivals' curves are kept, and are not run again.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

# One thread for everyone, set before any library is loaded.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import rivals
import test_scaling
from rivals_figures import show

HERE = Path(__file__).parent
TIMES = Path("results/benchmarks/times.json")
COMPARISONS = [
    "auto --sets bbob objectives constraints noise mixint-5 samo aerofoil",
    "ei --sets bbob-2 bbob-5 --short",
    "ehvi --sets objectives aerofoil",
    "auto --sets own aerofoil --against ei ehvi",
]


def show_times():
    show(
        [
            {"benchmark": each["name"], "rounds": each["stats"]["rounds"]}
            | {key: f"{each['stats'][key]:.3g} s" for key in ("median", "max")}
            for each in json.loads(TIMES.read_text())["benchmarks"]
            if "test_scaling" not in each["fullname"]
        ]
    )


if __name__ == "__main__":
    for words in COMPARISONS:
        rivals.main([*words.split(), "--report"])
    subprocess.run([sys.executable, HERE / "failing.py"], check=True)
    timed = [HERE / "test_runner.py", HERE / "test_scaling.py", f"--benchmark-json={TIMES}"]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *timed], check=True, stdout=sys.stderr)
    show_times()
    print(test_scaling.tables(TIMES))
