"""A whole study in one table."""

import numpy as np
import pandas as pd

from surrobench.analysis.standings import standings
from surrobench.report.names import measure_of
from surrobench.report.table import Table


def medians(results):
    """A row a method and a column a contest, headed by the labels in which the contests differ."""
    contests, methods = standings(results), results.runs["method"].unique()
    labels = pd.DataFrame([each.contest.labels for each in contests]).astype(str)
    differing = [key for key in labels if labels[key].nunique() > 1] or ["problem"]
    ranked = dict(zip(labels[differing].agg(", ".join, axis=1), contests, strict=True))
    frame = pd.DataFrame({k: pd.Series(v.medians) for k, v in ranked.items()}).reindex(methods)
    if results.stored.manifest.kind == "optimisation":  # regrets under the floor count as equal
        frame = frame.clip(lower=pd.Series({k: v.contest.floor for k, v in ranked.items()}), axis=1)
    marks = {
        k: ["†" * (m in v.gaps and v.gaps[m].shown > 0) for m in methods] for k, v in ranked.items()
    }
    measures = dict.fromkeys(measure_of(results, each.contest) for each in contests)
    seeds = max(len(each.contest.scores) for each in contests)
    caption = "Bold is best, italic worst."
    if all(each.seeds_needed for each in contests):
        caption += " There are too few seeds for a test over all pairs of methods."
    else:
        caption += " † is significantly behind the best, after Holm's correction over all pairs."
    return Table(
        "medians",
        f"Median {' or '.join(measures)} over {seeds} seed{'s' * (seeds > 1)}",
        caption,
        frame.reset_index(names="method"),
        better={k: "max" if v.contest.higher_is_better else "min" for k, v in ranked.items()},
        marks=marks,
    )


def hits(results, regret):
    """How many runs of each method came within `regret` of the optimum, and how soon."""

    def cell(calls):
        reached = calls[np.isfinite(calls)]
        return f"{len(reached)} ({reached.median():.0f})" if len(reached) else "0"

    frame = pd.DataFrame({
        problem: results.calls_to_target(problem, regret).groupby("method", sort=False).agg(cell)
        for problem in results.problems
    })  # fmt: skip
    title = f"Runs of {results.runs['seed'].nunique()} that came within {regret:g} of the optimum"
    caption = "In brackets, the median number of calls that those runs needed."
    return Table("hits", title, caption, frame.reset_index())
