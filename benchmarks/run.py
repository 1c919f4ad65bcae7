"""Regenerate every figure of docs/performance.md: python benchmarks/run.py [FOLDER]

It needs the extras `test` and `peers`. Finished runs in FOLDER are not repeated.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

# One thread for everyone, set before any library is loaded.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import quality
import test_scaling


def show_times(file):
    rows = [
        {"benchmark": each["name"], "rounds": str(each["stats"]["rounds"])}
        | {key: f"{each['stats'][key]:.3g} s" for key in ("median", "mean", "max")}
        | {key: " ".join(f"{e:.2g}" for e in v) for key, v in each["extra_info"].items()}
        for each in json.loads(file.read_text())["benchmarks"]
        if "test_scaling" not in each["fullname"]
    ]
    quality.show(rows)


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "results/benchmarks")
    out.mkdir(parents=True, exist_ok=True)
    quality.reporting_set("ei", out)
    quality.reporting_set("ehvi", out)
    quality.aerofoil(out)
    quality.two_parameter_airfoil(out)
    quality.failures()
    times = out / "times.json"
    command = [sys.executable, "-m", "pytest", "-q", quality.HERE, f"--benchmark-json={times}"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    show_times(times)
    print(test_scaling.tables(times))
