"""The tables that rest on NACA's measurements, which are not shipped.

What was computed from them is kept in two CSV files beside this one. Those are renewed if
SURROBENCH_TEST_DATA names a folder that holds tables/naca65_cascades.csv.
"""

import os
import runpy
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.report.table import Table

HERE = Path(__file__).parent
MEASURED = HERE.parents[1] / "problems" / "compressor-cascade" / "measured.py"


def least_loss_designs(table):
    """For each turning, the best design of a grid, without the measurements and with them."""
    grid = product(np.linspace(0.4, 1.2, 9), np.linspace(0.5, 1.5, 51), np.linspace(4, 22, 91))
    grid = pd.DataFrame(grid, columns=["camber", "solidity", "attack"])
    plain = sb.problem("compressor-cascade").evaluate(grid)
    corrected = sb.problem("compressor-cascade", measurements=table).evaluate(grid)
    models, rows = {"correlations": plain, "corrected": corrected}, []
    for turning, (name, own) in product((10, 15, 20, 25), models.items()):
        best = own["loss"][(own["turning"] >= turning) & (own["diffusion"] <= 2)].idxmin()
        rows.append({
            "least turning": turning, "designed on": name, **grid.loc[best],
            "loss by the correlations": plain.loc[best, "loss"],
            "corrected loss": corrected.loc[best, "loss"],
            "corrected turning": corrected.loc[best, "turning"],
        })  # fmt: skip
    return pd.DataFrame(rows).round(5)


def renew():
    if not (folder := os.environ.get("SURROBENCH_TEST_DATA")):
        print("SURROBENCH_TEST_DATA is not set: the measured tables are kept.", file=sys.stderr)
        return
    table = Path(folder, "tables", "naca65_cascades.csv")
    errors = runpy.run_path(MEASURED)["compare"](table)
    errors.to_csv(HERE / "errors.csv", index=False)
    least_loss_designs(table).to_csv(HERE / "designs.csv", index=False)


def error_table(errors):
    frame, better = errors[["angle", "method"]].drop_duplicates(), {}
    for output, title in {"deviation": "deviation (deg)", "log_loss": "ln ω"}.items():
        own = errors[errors["output"] == output]
        shares = [f"{r.removed:.0f} ({r.low:.0f} to {r.high:.0f})" for r in own.itertuples()]
        columns = {f"RMSE of {title}": own["rmse"], f"% removed, {title.split(' (')[0]}": shares}
        frame = frame.merge(own[["angle", "method"]].assign(**columns))
        better[f"RMSE of {title}"] = "min"
    caption = (
        "Each cascade is held out in turn. In brackets, a 95 % bootstrap interval over cascades. "
        "Bold is best, italic worst."
    )
    return Table("errors", "The correlations' error that is removed", caption, frame, better)


def blocks(studies):
    renew()
    yield error_table(pd.read_csv(HERE / "errors.csv"))
    caption = "Each is the best of a grid, at an inlet angle of 55°."
    yield Table("designs", "Designs of least loss", caption, pd.read_csv(HERE / "designs.csv"))
