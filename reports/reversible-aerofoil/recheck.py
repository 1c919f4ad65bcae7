"""The final fronts of case C on XFOIL. Its answers are kept, so a second pass costs nothing."""

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.metrics.pareto import hypervolume, hypervolume_gain
from surrobench.problems.aerofoil.geometry import FACTORS
from surrobench.report.table import Table
from surrobench.results.optimisation.quality import normalised
from surrobench.simulators.kept import kept_calls
from surrobench.tabular.columns import read_designs

KEPT = 4  # designs of each front
OBJECTIVES = ["efficiency", "stall_margin"]
METHODS = {
    "direct": ["nsga2"],
    "ccd": ["nec+quadratic", "nec+ann-25", "ifr+quadratic", "ifr+ann-25", "ifr+ann-10"],
    "ehvi": ["ehvi"],
}


def thinned(points):
    """Rows taken one by one for the most hypervolume, as NeuralFoil sees it."""
    rows = []
    for _ in range(min(KEPT, len(points))):
        gains = [
            -1 if i in rows else hypervolume_gain(p, points[rows]) for i, p in enumerate(points)
        ]
        rows.append(int(np.argmax(gains)))
    return rows


def recheck(results, method):
    """A row a seed."""
    xfoil, scales = sb.problem("reversible-aerofoil", solver="xfoil"), results.scales["C"]
    for seed, front in results.fronts.query("problem == 'C' and method == @method").groupby("seed"):
        points = normalised(front[OBJECTIVES].to_numpy(), scales)
        rows = thinned(points)
        with kept_calls(xfoil, results.stored.folder.parent / "xfoil", 1, ()) as kept:
            designs = read_designs(xfoil, front.iloc[rows][[each.name for each in FACTORS]])
            true = pd.DataFrame(kept.simulate(designs).columns())[OBJECTIVES]
        yield {
            "method": method,
            "seed": seed,
            "whole front": hypervolume(points),
            "thinned": hypervolume(points[rows]),
            "on XFOIL": hypervolume(normalised(true.to_numpy(), scales)),
            "designs": len(rows),
            "failed": true["efficiency"].isna().sum(),
            "shift": np.nanmean(true["efficiency"].to_numpy() - front["efficiency"].iloc[rows]),
        }


def blocks(studies):
    runs = pd.DataFrame(
        row for study in METHODS for m in METHODS[study] for row in recheck(studies[study], m)
    )
    by_method, scores = runs.groupby("method"), ["whole front", "thinned", "on XFOIL"]
    frame = by_method[scores].median()
    frame[["least", "most"]] = by_method["on XFOIL"].agg(["min", "max"])
    frame[["designs", "failed"]] = by_method[["designs", "failed"]].sum()
    frame["efficiency shift"] = by_method["shift"].mean()
    caption = (
        f"Median hypervolume over seeds: of the whole front on NeuralFoil, of {KEPT} of its "
        "designs, and of those same designs on XFOIL, with the range over seeds. A design that "
        "fails on XFOIL adds nothing. The scales are NeuralFoil's throughout. The shift is the "
        "mean of XFOIL's efficiency less NeuralFoil's."
    )
    frame = frame.sort_values("whole front", ascending=False).reset_index()
    yield Table("recheck", "Case C on XFOIL", caption, frame, dict.fromkeys(scores, "max"))
