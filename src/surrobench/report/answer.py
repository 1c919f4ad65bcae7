"""The answer of `fit`: which surrogate to use for each output, how good it is, and where worst."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from surrobench.analysis.choice import ROUND_OFF, Choice, choices, held_out_rows
from surrobench.analysis.standings import once, standings
from surrobench.core.definition import Definition, Output
from surrobench.report.digits import count, digits_for, number, percent
from surrobench.report.names import listed
from surrobench.report.section import Finding
from surrobench.report.table import Table
from surrobench.results.accuracy import AccuracyResults
from surrobench.storage.folder import UNFINISHED
from surrobench.surrogates.validation import calibrate
from surrobench.tabular.columns import beside

MAX_NAMED_INPUTS = 8
MIN_REGION_ROWS, CLEARLY_WORSE = 5, 1.4  # a region's rows, and its RMSE over that of all rows
FEW_TESTED = 30
POOR = 0.5  # an R²


def answers(results: AccuracyResults) -> list[Finding]:
    """A finding for each output, and last one with what was assumed of the rows."""
    return [finding for finding, _ in with_tables(results)]


@once
def with_tables(results: AccuracyResults) -> list[tuple[Finding, Table | None]]:
    """Each of the `answers`, and the `comparison` behind it."""
    ((name, problem),) = results.problems.items()
    found: list[tuple[Finding, Table | None]] = []
    for each in (each for each in problem.outputs if (results.runs["output"] == each.name).any()):
        finding = Finding(f"{name}, output {each.name}", tuple(_sentences(results, problem, each)))
        choice = choices(results).get(each.name)
        found.append((finding, comparison(results, choice) if choice else None))
    notes = (*_failed_calls(results), *problem.notes)
    return [*found, (Finding("The data", notes), None)] if notes else found


def comparison(results: AccuracyResults, choice: Choice) -> Table:
    """Every surrogate's errors in one output, the chosen one first."""
    frame = choice.rmse.rename(columns=lambda test: f"RMSE, {test}")
    if not choice.relative.empty:
        frame["relative error, %"] = 100 * choice.relative
        if choice.wrong_signs.any():
            frame["rows of wrong sign"] = choice.wrong_signs
    return Table(
        f"choice-{choice.output}",
        f"Surrogates of {choice.output}",
        "The first is the one to use: it has the least RMSE over the tests together, or else gains "
        "more in relative error than it loses in RMSE.",
        frame.rename_axis(index="surrogate", columns=None).reset_index(),
    )


def held_out_table(results: AccuracyResults) -> pd.DataFrame:
    """A row for each held-out prediction of each surrogate, with its inputs and its interval."""
    parts, points = [], results.predictions.groupby(["output", "design", "method"])
    for i, run in results.runs.loc[list(results.inputs)].iterrows():
        rows = points.get_group((run["output"], run["design"], run["method"]))
        true, predicted, std = (rows[k].to_numpy() for k in ("true", "predicted", "std"))
        half = calibrate(true - predicted, std).half_widths(std)
        chosen = choices(results)[run["output"]].method == run["method"]
        added = {k: run[k] for k in ("output", "method")} | {"chosen": chosen}
        added |= {"design": run["design"]} | {k: rows[k].to_numpy() for k in ("fold", "row")}
        added |= {"true": true, "predicted": predicted}
        added |= {"low": predicted - half, "high": predicted + half}
        parts.append(beside(results.inputs_of(i), added))
    return pd.concat(parts, ignore_index=True).sort_values("chosen", ascending=False, kind="stable")


def _sentences(results: AccuracyResults, problem: Definition, output: Output) -> Iterator[str]:
    runs = results.runs[results.runs["output"] == output.name]
    if (choice := choices(results).get(output.name)) is None:
        waiting = (runs["reason"] == UNFINISHED).any()
        yield "No surrogate has been fitted yet." if waiting else "No surrogate could be fitted."
    else:
        own = runs[(runs["method"] == choice.method) & (runs["status"] == "done")]
        stated = own[own["design"] == choice.test].iloc[0]
        yield from _error(results, output, choice, stated)
        if not output.shape and stated["rmse"] > ROUND_OFF * np.ptp(results.ranges[output.name]):
            yield from _worst(results, problem, output, own, stated)
        yield from _rivals(results, choice, stated["design"])
    for (status, reason), alike in runs[runs["reason"] != ""].groupby(["status", "reason"]):
        methods = listed(list(alike["method"].unique()))
        what = methods if status == "done" else f"{status.capitalize()}, {methods}"
        yield f"{what}: {reason.rstrip('.')}."


def _error(
    results: AccuracyResults, output: Output, choice: Choice, run: pd.Series
) -> Iterator[str]:
    error = f"its typical error (RMSE, {choice.error_of}) is {_amount(choice.error, output)}"
    low, high = ends = np.array(results.ranges[output.name])
    low_text, high_text = (number(each, digits_for(ends)) for each in ends)
    share = f", or {percent(choice.error / (high - low))} of that" if high > low else ""
    yield (
        f"Use {choice.method}: {error}, where {output.name} ranges from {low_text} to "
        f"{_with_unit(high_text, output)}{share}."
    )
    if run["rmse"] > 0 and (r2 := 1 - (run["nrmse"] * choice.error / run["rmse"]) ** 2) < POOR:
        yield f"That is poor: R² is {number(r2, 2)}, where the plain mean would have 0."
    if output.shape:
        yield f"The largest error in any value is {_amount(run['max_error'], output)}."
        return
    rows = held_out_rows(results, output.name, choice.method)
    if (tested := (rows["design"] == run["design"]).sum()) < FEW_TESTED:
        yield f"That error rests on {count(tested, 'held-out row')}, so it is rough."
    if not choice.relative.empty:
        relative, wrong = percent(choice.relative[choice.method]), choice.wrong_signs[choice.method]
        signs = f", and {count(wrong, 'row')} got the wrong sign" if wrong else ""
        tests = " over all tests" * (choice.rmse.shape[1] > 1)
        yield f"Its mean relative error{tests} is {relative}{signs}."


def _worst(
    results: AccuracyResults, problem: Definition, output: Output, runs: pd.DataFrame, stated: Any
) -> Iterator[str]:
    """The row with the largest error of any test, and the worst region in the `stated` one."""
    points = held_out_rows(results, output.name, runs["method"].iloc[0]).groupby("design")
    at = runs["max_error"].idxmax()
    rows = points.get_group(runs.loc[at, "design"])
    worst = int((rows["true"] - rows["predicted"]).abs().argmax())
    row, inputs = rows.iloc[worst], results.inputs_of(at)
    names = [each.name for each in problem.space.variables]
    where = [f"{name} = {_value(inputs[name].iloc[worst])}" for name in names[:MAX_NAMED_INPUTS]]
    digits = digits_for(np.array([row["true"], row["predicted"]]))
    yield (
        f"It is worst at {'call' if len(results.evaluations) else 'row'} {row['row']} "
        f"({', '.join(where + ['...'] * (len(names) > len(where)))}): it predicts "
        f"{number(row['predicted'], digits)} for {_with_unit(number(row['true'], digits), output)}."
    )
    at = stated.name
    rows, inputs = points.get_group(runs.loc[at, "design"]), results.inputs_of(at)
    squares = np.square(rows["true"] - rows["predicted"]).to_numpy()
    regions = [
        (np.sqrt(squares[inside].mean()), np.sqrt(squares[~inside].mean()), text)
        for name in names
        for text, inside in _regions(inputs[name])
        if MIN_REGION_ROWS <= inside.sum() <= len(inside) - MIN_REGION_ROWS
    ]
    if regions and max(regions)[0] > CLEARLY_WORSE * np.sqrt(squares.mean()):
        within, elsewhere, text = max(regions)
        yield (
            f"Its errors are largest where {text}: an RMSE of {_amount(within, output)}, against "
            f"{number(elsewhere)} elsewhere ({runs.loc[at, 'design']})."
        )


def _regions(values: pd.Series) -> Iterator[tuple[str, Any]]:
    """Each choice or level of an input that has few, or else each quarter of its rows."""
    few = values.dtype.kind not in "if" or values.nunique() <= 4
    parts = values if few else pd.qcut(values, 4, labels=False, duplicates="drop")
    for part in parts.unique():
        inside = (parts == part).to_numpy()
        ends = dict.fromkeys(map(_value, (values[inside].min(), values[inside].max())))
        yield f"{values.name} is {' to '.join(ends)}", inside


def _rivals(results: AccuracyResults, choice: Choice, test: str) -> Iterator[str]:
    if other := choice.passed_over:
        times = number(choice.relative[other] / choice.relative[choice.method], 2)
        wrong = choice.wrong_signs[other]
        signs = f", and the wrong sign in {count(wrong, 'row')}" if wrong else ""
        yield f"{other} has a lower RMSE, but {times} times the relative error{signs}."
        return
    ranked = next(
        each
        for each in standings(results)
        if (each.contest.labels["output"], each.contest.labels["design"]) == (choice.output, test)
    )
    if ranked.leader != choice.method:
        if choice.rmse.shape[1] > 1:
            yield f"{ranked.leader} does better in the test '{test}', but not over all tests."
    elif close := [method for method, gap in ranked.gaps.items() if gap.shown <= 0]:
        yield f"In the test '{test}', its lead over {listed(close)} is not significant."
    elif ranked.gaps:
        yield f"In the test '{test}', it is significantly ahead of every other surrogate."


def _failed_calls(results: AccuracyResults) -> Iterator[str]:
    if results.evaluations.empty:
        return
    failures = results.evaluations["failure"]
    if len(reasons := failures[failures != ""]):
        yield (
            f"{len(reasons):,} of {count(len(failures), 'call')} failed, most often with: "
            f"{reasons.mode()[0].rstrip('.')}. The errors are those where the solver answers."
        )


def _value(value: Any) -> str:
    return number(value, 4) if isinstance(value, float) else str(value)


def _amount(value: float, output: Output) -> str:
    return _with_unit(number(value), output)


def _with_unit(text: str, output: Output) -> str:
    return f"{text} {output.unit}".rstrip()
