"""Results as frames. They are derived from the journals on loading, and never stored."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError
from surrobench.core.options import build
from surrobench.core.types import Array
from surrobench.metrics.median import median_interval
from surrobench.problems import PROBLEMS
from surrobench.storage.folder import Stored


@dataclass(frozen=True, eq=False)
class Contest:
    """Methods measured on one footing: all that a ranking, a test or the gate needs.

    `scores` has a row a seed and a column a method. A crashed or infeasible run is infinitely
    bad; NaN is a run that was skipped or never asked for.
    """

    labels: dict[str, Any]  # the columns of `Results.runs` that pick its runs; `problem` first
    measure: str  # the column of `Results.runs` that is compared
    scores: pd.DataFrame
    higher_is_better: bool = False
    floor: float | None = None  # given where ratios matter: lower scores count as this
    tie_break: str | None = None  # a column of `Results.runs` whose lower median settles ties
    folds: pd.DataFrame | None = None  # of cross-validation, a row a (seed, fold): not independent
    raced: bool = False  # methods got seeds only until they were beaten
    drawn: bool = False  # each seed ran on its own draw of an emulator
    unfinished: bool = False  # some of its runs have not ended

    @property
    def problem(self) -> str:
        return str(self.labels["problem"])

    @property
    def name(self) -> str:
        return ", ".join(str(value) for value in self.labels.values())

    @property
    def is_ended_race(self) -> bool:
        """Until a race ends, the method with the most seeds may only be the quickest."""
        return self.raced and not self.unfinished

    def loss(self, scores: Any) -> Any:
        """Scores on the scale for tests, lower being better: log10 where ratios matter."""
        if self.floor is not None:
            return np.log10(np.maximum(scores, self.floor))
        return -scores if self.higher_is_better else scores

    def precedence(self, method: str) -> tuple[float, float]:
        """What ranks a method before its median does, the lower being ahead.

        In an ended race that is how long it lasted. Scores on different draws of an emulator do
        not compare, so there it is the mean of its ranks within each seed.
        """
        lasted = self.scores[method].count() if self.is_ended_race else 0
        return -lasted, self.mean_ranks[method] if self.drawn else 0

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Over the seeds that all methods ran, since fewer rivals make a better rank.

        An ended race compares only methods that lasted equally long, so there every seed counts.
        """
        losses = pd.DataFrame(self.loss(self.scores.to_numpy()), columns=self.scores.columns)
        shared = losses.dropna()
        return (losses if self.is_ended_race or shared.empty else shared).rank(axis=1).mean()

    def among(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The rows of a frame that belong to this contest."""
        return runs[(runs[list(self.labels)] == pd.Series(self.labels)).all(axis=1)]


def contest_of(
    runs: pd.DataFrame,
    labels: dict[str, Any],
    measure: str,
    higher_is_better: bool = False,
    floor: float | None = None,
    tie_break: str | None = None,
) -> Contest:
    """The contest among `runs`, which hold one row a method and seed."""
    lost = (runs["status"] == "crashed") | runs[measure].isna() | ~runs.get("feasible", np.True_)
    worst = -math.inf if higher_is_better else math.inf
    ran = runs.assign(score=runs[measure].mask(lost, worst))[runs["status"] != "skipped"]
    scores = ran.pivot(index="seed", columns="method", values="score").astype(float)
    return Contest(
        labels, measure, scores[ran["method"].unique()], higher_is_better, floor, tie_break
    )


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What a results folder holds, as frames. docs/formats.md lists their columns.

    A study with strategies gives `OptimisationResults`, and one without `AccuracyResults`.

    Attributes
    ----------
    runs : A row a run, with its scores.
    evaluations : A row a simulator call.
    predictions : A row for each value that a surrogate predicted, beside the true one.
    contests : The scores of each group of methods that are compared with one another.
    unfinished : How many runs were cut off or are still going. In a study they count as skipped.
    stored : The folder and its manifest.
    """

    stored: Stored
    runs: pd.DataFrame
    contests: list[Contest]
    evaluations: pd.DataFrame
    predictions: pd.DataFrame
    unfinished: int = field(default=0, kw_only=True)

    def __repr__(self) -> str:
        unfinished = f", {self.unfinished} unfinished" * bool(self.unfinished)
        return f"<Results: {len(self.runs)} runs in {self.stored.folder}{unfinished}>"

    @cached_property
    def problems(self) -> dict[str, Definition]:
        """Each problem as it was recorded. A built-in one also has its ways to draw."""
        recorded = self.stored.manifest.problems
        return {label: _drawable(each.definition, each.options) for label, each in recorded.items()}

    def summary(self) -> pd.DataFrame:
        """The scores of each method, over its seeds.

        Returns
        -------
        A frame with a row a problem and method: the `median`, `low`, `high` and `rank`.
        """
        blocks = [_ranked(contest, contest.among(self.runs)) for contest in self.contests]
        return pd.concat(blocks, ignore_index=True)


def _ranked(contest: Contest, runs: pd.DataFrame) -> pd.DataFrame:
    rows, merits = [], {}
    for i, (method, own) in enumerate(runs.groupby("method", sort=False)):
        ran = own[own["status"] != "skipped"]
        median, low, high, confidence = [math.nan] * 4
        if len(ran):
            median, low, high, confidence = median_interval(contest.scores[method].dropna().values)
            tie_break = ran[contest.tie_break].median() if contest.tie_break else 0
            merits[i] = (contest.precedence(str(method)), contest.loss(median), tie_break)
        rows.append(
            contest.labels
            | {"method": method, "measure": contest.measure, "median": median, "low": low}
            | {"high": high, "confidence": confidence, "rank": None, "runs": len(ran)}
            | {"crashed": (own["status"] == "crashed").sum(), "note": _note(own)}
        )
    for i, merit in merits.items():
        rows[i]["rank"] = 1 + sum(other < merit for other in merits.values())
    return pd.DataFrame(rows).astype({"rank": "Int64"}).sort_values("rank", kind="stable")


def _note(runs: pd.DataFrame) -> str:
    """What a reader of the median must know: runs that were skipped, crashed or fell short."""
    alike: dict[str, list[str]] = {}  # by their first word
    for status, reason in zip(runs["status"], runs["reason"], strict=True):
        if reason:
            text = reason if status == "done" else f"{status}: {reason}"
            alike.setdefault(text.partition(" ")[0], []).append(text)
    return "; ".join(f"{len(texts)} of {len(runs)} {_as_one(texts)}" for texts in alike.values())


def _as_one(texts: list[str]) -> str:
    """Sentences that differ only in their numbers become one, with the range of each."""
    split = [re.split(r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)", text) for text in texts]
    if len({tuple(parts[::2]) for parts in split}) > 1:
        return f"{texts[0]}, among other reasons"
    return "".join(
        same[0] if len(set(same)) == 1 else f"{min(same, key=float)} to {max(same, key=float)}"
        for same in zip(*split, strict=True)
    )


def _drawable(recorded: Definition, options: dict[str, Any]) -> Definition:
    if recorded.name not in PROBLEMS.built_in:
        return recorded
    try:
        live = build(PROBLEMS.load(recorded.name), options)
    except InputError:  # such as a solver that this machine lacks
        live = build(PROBLEMS.load(recorded.name), {})
    return drawn_like(recorded, live)


def drawn_like(recorded: Definition, live: Definition) -> Definition:
    """The recorded problem with the live one's drawings and descriptions, if it is the same."""
    if [each.name for each in live.variables] != [each.name for each in recorded.variables]:
        return recorded
    outputs = live.outputs if live.outputs == recorded.outputs else recorded.outputs
    variables = live.variables if live.variables == recorded.variables else recorded.variables
    hooks = {key: getattr(live, key) for key in ("outline", "draw", "draw_fit", "transient")}
    return replace(recorded, variables=variables, outputs=outputs, **hooks)


def stack(blocks: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """One frame from blocks of the same columns, each an array or one value for the block."""
    columns: dict[str, list[Array]] = {}
    for block in blocks:
        rows = next(len(value) for value in block.values() if isinstance(value, np.ndarray))
        for name, value in block.items():
            if not isinstance(value, np.ndarray):
                value = np.repeat(
                    np.array([value], object if isinstance(value, str) else None), rows
                )
            columns.setdefault(name, []).append(value)
    return pd.DataFrame(
        {k: np.concatenate([p for p in parts if len(p)] or parts) for k, parts in columns.items()}
    )
