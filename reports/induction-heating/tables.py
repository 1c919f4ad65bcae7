"""The scores of the coefficients and the first mode's share, over all training sets."""

import numpy as np
import pandas as pd

from surrobench.metrics.prediction import r_squared
from surrobench.report.table import Table


def blocks(studies):
    results = studies["regressors"]
    rows = [
        {"mode": j + 1, "runs": part, "r2": score}
        for row in results.runs.index[results.runs["method"] == "svr, 3 modes"]
        for part, pair in results.samples[row]["coefficients"].items()
        for j, score in enumerate(r_squared(*np.array(pair)))
    ]
    frame = pd.DataFrame(rows).groupby(["mode", "runs"])["r2"].agg(least="min", most="max")
    caption = "With SVR, over the five training sets."
    yield Table("coefficients", "R² of the coefficients at T1", caption, frame.reset_index())

    rows = [
        {"snapshots": kind, "share": 100 * values[0] ** 2 / np.square(values).sum()}
        for row in results.runs.index[results.runs["method"] == "svr"]
        for spectra in results.samples[row]["singular_values"].values()
        for kind, values in zip(("as they are", "less their mean"), spectra, strict=True)
    ]
    frame = pd.DataFrame(rows).groupby("snapshots")["share"].agg(least="min", most="max")
    caption = "Of the squared singular values, over four probes and the five training sets."
    yield Table("shares", "The first mode's share (%)", caption, frame.reset_index(), digits=4)
