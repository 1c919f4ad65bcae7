"""The study that compares surrogates on the user's own table, and what is done with its winner."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from surrobench.analysis.predict import predict_rows, read_new, winner
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.results.base import Results
from surrobench.study.accuracy.table import table_problem
from surrobench.study.entry import parse_entries
from surrobench.study.spec import Study
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import LEFT_OUT

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str | int]

SURROGATES = ("linear", "polynomial", "rbf", "gp", "random-forest", "gradient-boosting")


def table_study(
    table: Table,
    inputs: Names,
    outputs: Names,
    *,
    surrogates: Sequence[Any],
    group: Names,
    choices: Names,
    snapshots: str | os.PathLike[str] | None,
    max_points: int,
    seed: int,
    failed_values: Sequence[float] = (),
    quiet: bool = False,
) -> tuple[Study, Problem]:
    """The study, and the table as its problem. Rows that are left out are told unless `quiet`."""
    if snapshots is None and not (inputs and outputs):
        raise InputError("name the columns: --inputs X,Y (or rest) and --outputs A,B")
    if snapshots is not None and outputs:
        raise InputError("the snapshots are the output; leave out --outputs")
    names = {"inputs": inputs or "rest", "outputs": outputs, "group": group, "choices": choices}
    options: dict[str, Any] = {
        key: [each] if isinstance(each, str) else list(map(str, each))
        for key, each in names.items()
    }
    options["table"] = table if isinstance(table, pd.DataFrame) else os.fspath(table)
    options["snapshots"] = snapshots and os.fspath(snapshots)
    options["failed_values"] = list(map(float, failed_values))
    problem = table_problem(**options)
    if not quiet:
        sys.stderr.writelines(f"{note}\n" for note in problem.notes if note.startswith(LEFT_OUT))
    for key in ("table", "snapshots"):  # so that the study can be run again from anywhere
        if isinstance(options[key], str):
            options[key] = str(Path(options[key]).absolute())
    entry = {"name": f"{table_problem.__module__}:table_problem", "label": problem.name, **options}
    surrogates = surrogates or ([] if snapshots else SURROGATES)
    study = Study(
        name=problem.name, problems=[entry], surrogates=surrogates, seeds=[seed],
        max_points=max_points,
    )  # fmt: skip
    return study, problem


@dataclass(frozen=True, eq=False)
class Fit:
    """A table's study, finished."""

    results: Results
    study: Study
    problem: Problem

    @property
    def winners(self) -> dict[str, str]:
        """The surrogate with the least cross-validated error, for each output that has one."""
        split = self.results.runs["design"].iloc[0]
        best = {each.name: winner(self.results, each.name, split) for each in self.problem.outputs}
        return {output: run["method"] for output, run in best.items() if run is not None}

    def predict(self, table: Table) -> pd.DataFrame:
        """New rows with each output, its 95 % interval, and whether they lie `outside` the data."""
        entries = parse_entries("surrogate", self.study.surrogates, self.study.base)
        surrogates = {each.label: each for each in entries}
        return predict_rows(self.problem, self.results, surrogates, new_rows(self.problem, table))


def new_rows(problem: Problem, table: Table) -> pd.DataFrame:
    """The rows to predict, once they are known to be readable."""
    if any(each.shape for each in problem.outputs):
        raise InputError("snapshots are predicted in Python, with surrobench.surrogate('pod')")
    frame = table if isinstance(table, pd.DataFrame) else read_table(Path(table))
    try:
        read_new(problem, frame)
    except InputError as error:
        raise InputError(f"{'new rows' if frame is table else table}: {error}") from None
    return frame
