"""The map's errors by task, and the surge detectors, which are a script and not a study."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd

from surrobench.report.table import Table

SURGE = Path(__file__).parents[2] / "problems" / "compressor-surge" / "surge.py"


def by_task(name, title, runs, measure, rows):
    frame = runs.pivot_table(measure, rows, "design", sort=False)
    caption = "Each is one fit, so close figures cannot be ranked. Bold is best, italic worst."
    better = dict.fromkeys(frame, "min")
    return Table(name, title, caption, frame.reset_index(), better, rows[:-1], digits=2)


def blocks(studies):
    runs = studies["map"].runs
    for output in ("pressure_ratio", "flow"):
        own = runs[runs["output"] == output]
        yield by_task(output, f"NRMSE of {output}", own, "nrmse", ["method"])
    runs = studies["points"].runs.sort_values("method", kind="stable")
    yield by_task("points", "RMSE of pressure_ratio", runs, "rmse", ["method", "problem"])

    surge = runpy.run_path(SURGE)
    signals = surge["simulated"](100, np.random.default_rng(0))
    parts = {rate: surge["compare"](signals, rate) for rate in (0.01, 0.001)}
    frame = pd.concat([part.assign(rate_asked=str(rate)) for rate, part in parts.items()])
    frame = frame.set_index("rate_asked").reset_index()
    frame.columns = frame.columns.str.replace("_s$", " (s)", regex=True).str.replace("_", " ")
    yield Table("surge", "Warning times", "On 100 ramps, with seed 0.", frame)
