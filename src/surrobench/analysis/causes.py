"""What decides the outcome: the strategy, the surrogate and its accuracy, or chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrobench.results.base import Contest, Results


@dataclass(frozen=True, eq=False)
class Grid:
    medians: pd.DataFrame  # a row a strategy, a column a surrogate
    shares: dict[str, float]  # of the sum of squares; empty if the scores do not vary
    on_ranks: bool  # as some score is infinite


def grid(runs: pd.DataFrame, contest: Contest) -> Grid | None:
    """The strategies that ran with every surrogate, if there are several of either.

    A balanced two-way analysis of variance of the loss, on the seeds that all of them have. What
    varies within a cell is put down to the seed.
    """
    cells = runs[(runs["surrogate"] != "") & (runs["status"] != "skipped")]
    cells = cells.drop_duplicates(["strategy", "surrogate"])
    methods = cells.pivot(index="strategy", columns="surrogate", values="method")
    methods = methods.loc[cells["strategy"].unique(), cells["surrogate"].unique()]
    # A strategy that brings its own surrogate must not empty the grid.
    crossed = methods[methods.count(axis=1) > 1].dropna(axis=1, how="all").dropna()
    if crossed.empty:
        return None
    scores = contest.scores[crossed.to_numpy().ravel()].dropna()
    if scores.empty:
        return None
    loss = contest.loss(scores.to_numpy())
    if on_ranks := not np.isfinite(loss).all():
        loss = pd.Series(loss.ravel()).rank().to_numpy()
    loss = loss.reshape(len(scores), *crossed.shape) - loss.mean()
    cell = loss.mean(axis=0)
    strategy, surrogate = cell.mean(axis=1, keepdims=True), cell.mean(axis=0, keepdims=True)
    effects = {
        "strategy": strategy,
        "surrogate": surrogate,
        "pairing": cell - strategy - surrogate,
        "seed": loss - cell,
    }
    varies = np.ptp(loss) > 0 and len(scores) > 1
    shares = {k: float(np.mean(v**2) / np.mean(loss**2)) for k, v in effects.items() if varies}
    return Grid(crossed.map(lambda m: np.median(contest.scores[m].dropna())), shares, on_ranks)


def prediction_errors(results: Results, problem: str) -> pd.Series:
    """For each (method, seed): the RMS error of what it predicted for designs it then paid for.

    Each objective's errors are divided by its standard deviation over all runs' evaluations.
    """
    claims = results.predictions
    claims = claims[(claims["problem"] == problem) & ~claims["audit"]].dropna(subset="true")
    evaluated = results.evaluations[results.evaluations["problem"] == problem]
    evaluated = evaluated[results.problems[problem].at_dearest(evaluated)]
    spread = evaluated[claims["output"].unique()].std()
    errors = (claims["predicted"] - claims["true"]) / claims["output"].map(spread[spread > 0])
    return (errors**2).groupby([claims["method"], claims["seed"]], sort=False).mean() ** 0.5
