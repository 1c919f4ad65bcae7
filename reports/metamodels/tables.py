"""Errors over that of the best single model, summed up over the functions."""

import numpy as np
import pandas as pd

from surrobench.report.table import Table

FLOOR = 1e-6  # of NRMSE, as a polynomial is exact on two of the functions


def ratios(runs):
    """A row a method and a column a function."""
    errors = runs.pivot_table("nrmse", "method", "problem", "median", sort=False).clip(lower=FLOOR)
    return errors / errors.loc[runs.loc[runs["ensemble"].eq(False), "method"].unique()].min()


def blocks(studies):
    runs = studies["study"].runs.query("status == 'done'")
    each = ratios(runs)
    columns = {"median": each.median(axis=1), "geometric mean": np.exp(np.log(each).mean(axis=1))}
    frame = pd.DataFrame(columns | {"worst": each.max(axis=1)})
    frame["best single on"] = each.eq(1).sum(axis=1).astype("Int64")
    frame.loc[runs.loc[runs["ensemble"].eq(True), "method"].unique(), "best single on"] = pd.NA
    frame["fit (ms)"] = (1000 * runs.groupby("method")["fit_seconds"].median()).round().astype(int)
    caption = (
        "For each function, the median NRMSE over seeds is divided by that of the best single "
        f"model, picked afterwards on the test points; errors under {FLOOR:g} count as equal. The "
        "fit's CPU time includes tuning."
    )
    frame = frame.sort_values("geometric mean").reset_index()
    yield Table("ratios", "Error over the best single model's", caption, frame)

    runs = studies["course"].runs
    single = runs[~runs["ensemble"]]
    picked = single.loc[single.groupby(["problem", "seed"])["gmse"].idxmin()]
    rmse = [
        part.set_index(["problem", "seed"])["rmse"] for part in (runs[runs["ensemble"]], picked)
    ]
    ratio = (rmse[0] / rmse[1]).groupby("problem", sort=False)
    frame = ratio.agg(median="median", least="min", most="max").reset_index()
    caption = (
        "The ensemble's RMSE on unseen points over that of the member with the least GMSE in the "
        "same sample, over seeds. Under 1, the ensemble is better."
    )
    yield Table("picked", "Against the member that GMSE picks", caption, frame)

    runs = studies["designs"].runs
    frame = runs.pivot_table(
        "nrmse", ["design", "size"], ["problem", "method"], "median", sort=False
    )
    frame.columns = frame.columns.map(", ".join)
    caption = "Medians over five seeds. A dash: the design cannot determine the model."
    yield Table("designs", "NRMSE by design", caption, frame.reset_index(), digits=2)
