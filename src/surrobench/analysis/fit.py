"""The study that compares surrogates on the user's table or solver, and the use of its winners."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from surrobench.analysis.choice import choices
from surrobench.analysis.predict import predict_arrays, predict_rows, read_new, refit
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.study.accuracy.adaptive import call_splits
from surrobench.study.accuracy.model import features
from surrobench.study.accuracy.samples import splits_of
from surrobench.study.accuracy.snapshots import FIELD_SURROGATES
from surrobench.study.accuracy.table import table_problem
from surrobench.study.entry import Entry, build_problem, build_surrogate, parse_entries, parse_entry
from surrobench.study.spec import Study
from surrobench.surrogates.validation import Validated, ValidatedField
from surrobench.tabular.reader import read_table
from surrobench.tabular.values import LEFT_OUT

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str | int]

SURROGATES = ("linear", "polynomial", "rbf", "gp", "random-forest", "gradient-boosting")
TEST_EVERY = 5  # of a solver's calls, one in so many is random and measures the error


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
    fidelity: Mapping[str, Sequence[Any]] | None = None,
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
    if fidelity:
        if not isinstance(fidelity, Mapping):
            raise InputError(
                "give the column and its levels: fidelity={'mesh': ['coarse', 'fine']}"
            )
        options["fidelity"] = dict(fidelity)
    problem = table_problem(**options)
    if not quiet:
        sys.stderr.writelines(f"{note}\n" for note in problem.notes if note.startswith(LEFT_OUT))
    for key in ("table", "snapshots"):  # so that the study can be run again from anywhere
        if isinstance(options[key], str):
            options[key] = str(Path(options[key]).absolute())
    entry = {"name": f"{table_problem.__module__}:table_problem", "label": problem.name, **options}
    usual = (*SURROGATES, "co-kriging") if fidelity else SURROGATES
    surrogates = surrogates or (FIELD_SURROGATES if snapshots else usual)
    name, path = problem.name, options["table"]
    if isinstance(path, str) and Path(path.rpartition("#")[0] or path).is_dir():
        name += "-fit"  # so that the default results folder is not the one being read
    study = Study(
        name=name, problems=[entry], surrogates=surrogates, seeds=[seed], max_points=max_points
    )
    return study, problem


def solver_study(
    problem: Any,
    budget: int,
    outputs: Names,
    *,
    surrogates: Sequence[Any],
    max_points: int,
    seed: int,
) -> tuple[Study, Problem]:
    """The study that spends `budget` calls of a problem's simulator, and that problem."""
    entry = parse_entry("problem", problem)
    built = build_problem(entry)
    if built.splits:
        raise InputError(f"{entry.label} has training and test points of its own; use `run`")
    if type(budget) is not int or budget < 1:
        raise InputError(f"budget = {budget!r}: give a whole number of calls")
    names = [outputs] if isinstance(outputs, str) else list(map(str, outputs))
    study = Study(
        name=entry.label, problems=[problem], surrogates=surrogates or SURROGATES, seeds=[seed],
        designs=[{"name": "adaptive", "test_every": TEST_EVERY}],
        sizes=[budget],
        outputs=names or [each.name for each in built.outputs if not each.shape],
        max_points=max_points,
    )  # fmt: skip
    return study, built


@dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` found.

    Attributes
    ----------
    winners : For each output, the surrogate to use.
    results : The `Results` of the comparison. Its `predictions` are the held-out ones.
    study, problem : What was run, and on which variables and outputs.
    """

    results: Any
    study: Study
    problem: Problem

    @property
    def winners(self) -> dict[str, str]:
        return {output: each.method for output, each in choices(self.results).items()}

    def predict(self, table: Table) -> Any:
        """Predict new rows with the winners, refitted to all the data.

        Parameters
        ----------
        table : A DataFrame or a file, with a column for each input.

        Returns
        -------
        Those rows with `<output>`, its 95 % interval from `<output>_low` to `<output>_high`,
        `<output>_surrogate`, `outside` and `outside_reason`. For snapshots, a dict of the arrays
        `snapshots`, `snapshots_low` and `snapshots_high`, each (rows, values).
        """
        rows = new_rows(self.problem, table)
        if any(isinstance(each, ValidatedField) for each in self._refitted.values()):
            return predict_arrays(self.problem, self._refitted, rows)
        return predict_rows(self.problem, self._refitted, self.winners, rows, self._failed)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the winners, with their scalings and intervals, as one ONNX model.

        Parameters
        ----------
        path : Ends in `.onnx`. A file that is there is replaced only if surrobench wrote it.
        """
        require_export(self.study, self.problem, Path(path), set(self.winners.values()))
        from surrobench.onnx_export.file import save
        from surrobench.onnx_export.model import Exported, build_model

        problem = self.problem
        exported = [
            Exported(each, self._refitted[each.name], self._facts(each.name))
            for each in problem.outputs
            if each.name in self._refitted
        ]
        inputs = problem.space.variables if self.study.designs else problem.variables
        save(build_model(problem, inputs, exported), Path(path))

    def _facts(self, output: str) -> dict[str, Any]:
        choice, (low, high) = choices(self.results)[output], self.results.ranges[output]
        by_test = choice.rmse.loc[choice.method].dropna()
        return {
            "low": low, "high": high, "surrogate": choice.method,
            "held_out_rmse": choice.error, "held_out_test": choice.error_of,
            "rmse_by_test": by_test.to_dict(),
        }  # fmt: skip

    @cached_property
    def _refitted(self) -> dict[str, Validated | ValidatedField]:
        runs, chosen, refitted = self.results.runs, choices(self.results), {}
        seed, entries = self.study.seeds[0], _entries(self.study)
        if self.study.designs:
            calls, is_test = self._calls()
            splits = call_splits(self.problem, seed, calls, is_test)
        else:
            splits = list(splits_of(self.problem, seed))
        for first in runs.drop_duplicates("output").itertuples():
            if (choice := chosen.get(first.output)) is None:
                why = f"{first.method}: {first.reason}"
                raise InputError(f"no surrogate could be fitted to {first.output}; {why}")
            context = {"problem": self.problem, "output": choice.output}
            model = build_surrogate(entries[choice.method], seed, **context)
            with threadpool_limits(1):  # the same model on any number of cores
                refitted[choice.output] = refit(self.problem, splits, self.results, choice, model)
        return refitted

    def _calls(self) -> tuple[Columns, Array]:
        """The solver's calls, and which of them are the random ones."""
        frame = self.results.evaluations
        role = frame["role (study)" if "role (study)" in frame else "role"]
        return {str(k): v.to_numpy() for k, v in frame.items()}, (role == "test").to_numpy()

    @property
    def _failed(self) -> Array:
        """The features of the solver's calls that failed."""
        if not self.study.designs:
            return np.empty((0, 0))
        calls = self._calls()[0]
        return features(self.problem.space, calls)[calls["failure"] != ""]


def _entries(study: Study) -> dict[str, Entry]:
    return {each.label: each for each in parse_entries("surrogate", study.surrogates, study.base)}


def require_export(
    study: Study, problem: Problem, path: Path, only: set[str] | None = None
) -> None:
    """Refuse an export that would fail. Unless `only` some have won, any surrogate may win."""
    if not find_spec("onnx"):
        raise InputError('to export, run pip install ".[export]" in the surrobench folder')
    from surrobench.onnx_export.file import require_writable
    from surrobench.onnx_export.model import require_exportable

    entries = {k: v for k, v in _entries(study).items() if only is None or k in only}
    outputs = study.outputs or [each.name for each in problem.outputs]
    require_exportable({k: build_surrogate(v) for k, v in entries.items()}, outputs)
    require_writable(path)


def new_rows(problem: Problem, table: Table) -> pd.DataFrame:
    """The rows to predict, once they are known to be readable."""
    frame = table if isinstance(table, pd.DataFrame) else read_table(Path(table))
    try:
        read_new(problem, frame)
    except InputError as error:
        raise InputError(f"{'new rows' if frame is table else table}: {error}") from None
    return frame
