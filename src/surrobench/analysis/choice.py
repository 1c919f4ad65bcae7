"""The one surrogate that `fit` recommends for each output, from all of its held-out tests.

It is the one with the least RMSE: of several tests, their geometric mean. RMSE heeds only the large
values of an output, so where that keeps one sign, a surrogate is passed over for another that gains
more in relative error than it loses in RMSE.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrobench.analysis.standings import once
from surrobench.core.types import Array
from surrobench.results.accuracy import AccuracyResults
from surrobench.study.accuracy.adaptive import ALL_CALLS, RANDOM_CALLS
from surrobench.study.accuracy.splits import OVER_THE_BOX
from surrobench.surrogates.validation import Conformal, calibrate

ROUND_OFF = 1e-9  # of the output: smaller errors count as equal, and the first listed wins
NEAR_ZERO = 0.05  # the share of the values whose relative error is taken over a larger value
BEHIND = 1.5  # times the least RMSE in a hardest test: no easier test makes up for more
CLEAR_GAIN, DECISIVE_GAIN = 2, 10  # factors in relative error


@dataclass(frozen=True, eq=False)
class Choice:
    """`rmse` has a row a surrogate, the chosen one first, and a column a test.

    `relative` and `wrong_signs` are by surrogate, and empty unless the output keeps one sign.
    """

    output: str
    rmse: pd.DataFrame
    relative: pd.Series
    wrong_signs: pd.Series  # rows with a held-out prediction of the other sign
    passed_over: str | None  # it has a lower RMSE, and was left for its relative error
    test: str  # the chosen one's hardest
    error: float  # its RMSE in that test; on a solver, the estimate over the box
    error_of: str  # the test's name, or "over the box"

    @property
    def method(self) -> str:
        return str(self.rmse.index[0])


@once
def choices(results: AccuracyResults) -> dict[str, Choice]:
    """By output. One to which no surrogate could be fitted is missing."""
    done = results.runs[results.runs["status"] == "done"]
    return {
        str(k): _choice(results, str(k), runs) for k, runs in done.groupby("output", sort=False)
    }


def held_out_rows(results: AccuracyResults, output: str, method: str | None = None) -> pd.DataFrame:
    """Those of `results.predictions`. An array has none."""
    if (rows := results.predictions).empty:
        return rows
    rows = rows[rows["output"] == output]
    return rows if method is None else rows[rows["method"] == method]


def _choice(results: AccuracyResults, output: str, runs: pd.DataFrame) -> Choice:
    rmse = runs.pivot(index="method", columns="design", values="rmse")
    rmse = rmse.loc[runs["method"].unique(), runs["design"].unique()]
    tested = rmse.notna().sum(axis=1)
    rows = held_out_rows(results, output)
    size = rows["true"].abs().max() if len(rows) else 0.0
    spread = (runs["rmse"] / runs["nrmse"]).median() if runs["nrmse"].gt(0).any() else size
    floored = rmse.clip(lower=ROUND_OFF * (spread or 1))
    pooled, hardest = np.exp(np.log(floored).mean(axis=1)), floored.max(axis=1)
    behind = hardest > BEHIND * hardest[tested == tested.max()].min()
    order = sorted(rmse.index, key=lambda k: (-tested[k], behind[k], pooled[k]))
    relative, wrong_signs = _relative_errors(rows)
    rivals = [method for method in order if tested[method] == tested.max()]

    def is_passed_over(method: str) -> bool:
        if relative.empty:
            return False
        gain, loss = relative[method] / relative[rivals], pooled[rivals] / pooled[method]
        decisive = (gain >= DECISIVE_GAIN) & (wrong_signs[method] > 0)
        return bool((decisive | (gain > loss.clip(lower=CLEAR_GAIN))).any())

    chosen = next(method for method in rivals if not is_passed_over(method))
    passed_over = order[0] if chosen != order[0] else None
    order.sort(key=lambda method: method != chosen)
    own = runs[runs["method"] == chosen].set_index("design")
    test = error_of = str(own["rmse"].idxmax())
    error = own.loc[test, "rmse"]
    if {RANDOM_CALLS, ALL_CALLS} <= set(own.index):
        (run,) = runs.index[(runs["method"] == chosen) & (runs["design"] == ALL_CALLS)]
        calls = rows[(rows["method"] == chosen) & (rows["design"] == ALL_CALLS)]
        error = _over_the_box(own.loc[RANDOM_CALLS, "rmse"], calls, results.box_std.get(run))
        test, error_of = ALL_CALLS, OVER_THE_BOX
    return Choice(
        output, rmse.loc[order], relative, wrong_signs, passed_over, test, error, error_of
    )


def _over_the_box(at_random: float, calls: pd.DataFrame, box_std: Array | None) -> float:
    """The RMSE over the box, from the mean of two estimates of its square.

    That of the random calls is unbiased, but so few often miss the rare large errors. That of all
    the calls is too large, so each of their errors is scaled by the model's deviation over the box
    against that at the call. A model with no deviation keeps them as they are.
    """
    errors, std = (calls["true"] - calls["predicted"]).to_numpy(), calls["std"].to_numpy()
    if box_std is not None:
        unit = Conformal(1.0, calibrate(errors, std).least).half_widths
        errors = errors / unit(std) * math.sqrt(np.mean(unit(box_std) ** 2))
    return math.sqrt((at_random**2 + np.mean(errors**2)) / 2)


def _relative_errors(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each surrogate's mean of |error| / |true value|, and its rows with the wrong sign.

    One true value near zero would decide such a mean, so the divisor has a floor.
    """
    if rows.empty or not (sign := _sign(rows["true"].to_numpy())):
        return pd.Series(dtype=float), pd.Series(dtype=int)
    true, predicted = sign * rows["true"], sign * rows["predicted"]
    if not (floor := true.quantile(NEAR_ZERO, interpolation="lower")):
        floor = true[true > 0].quantile(NEAR_ZERO, interpolation="lower")
    shares = (predicted - true).abs() / true.clip(lower=floor)
    wrong = rows["row"].where(predicted < -ROUND_OFF * true.max(), math.nan)
    return (
        shares.groupby(rows["method"]).mean().clip(lower=ROUND_OFF),
        wrong.groupby(rows["method"]).nunique(),
    )


def _sign(values: Array) -> int:
    """+1 if some value is positive and none negative, −1 for the reverse, else 0."""
    return int(values.max() > 0) - int(values.min() < 0)
