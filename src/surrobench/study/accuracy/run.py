"""One accuracy run: a surrogate fitted to one output, and its predictions at unseen points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from surrobench.core.columns import row_count
from surrobench.core.errors import Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.types import Columns
from surrobench.storage.calls import Draw
from surrobench.storage.journal import Journal, Record
from surrobench.study.accuracy import model as models
from surrobench.study.accuracy import samples
from surrobench.study.accuracy.adaptive import Adaptive, AdaptiveAndRandom, answering_box
from surrobench.study.accuracy.numbers import assess_number
from surrobench.study.accuracy.samples import Drawn, Fold, OwnSplit
from surrobench.study.accuracy.splits import cheaper_tables, is_of_a_table, whole_table
from surrobench.study.case import Case, Simulate
from surrobench.study.entry import Entry, build_surrogate


@dataclass(frozen=True, eq=False)
class AccuracyRun:
    key: str
    recipe: str
    labels: dict[str, Any]
    skip: str
    calls: int  # a sample's calls are counted on the first run that uses it
    case: Case
    surrogate: Entry
    source: Drawn | OwnSplit | Adaptive | AdaptiveAndRandom
    refit: bool  # for PRESS, where it has no closed form
    max_points: int | None

    def prepare(self, jobs: int, threads: int | None) -> Callable[[Journal], dict[str, Any]]:
        problem = self.case.problem()
        seed, output = self.labels["seed"], self.labels["output"]
        model = build_surrogate(self.surrogate, seed, problem=problem, output=output)
        simulator = partial(self.case.simulator, problem, jobs=jobs, threads=threads)
        return partial(self._assess, problem, model, simulator)

    def replay(self, simulator: Callable[[Draw], Simulate]) -> None:
        self._gather(self.case.problem(), simulator, lambda record: None)

    def _assess(
        self, problem: Problem, model: Any, simulator: Callable[[Draw], Simulate], journal: Journal
    ) -> dict[str, Any]:
        output = next(each for each in problem.outputs if each.name == self.labels["output"])
        whole = self._gather(problem, simulator, journal.write)
        all_rows = is_of_a_table(whole[0])
        folds = [(samples.usable(a, output.name), samples.usable(b, output.name)) for a, b in whole]
        # Every row of a cross-validation is in its first fold, on one side or the other.
        failures = sum(map(row_count, whole[0])) - sum(map(row_count, folds[0]))
        journal.write({"type": "data", "failures": failures})
        tested = zip(whole, folds, strict=True)
        cheaper = [cheaper_tables(train) for (train, _), (_, test) in tested if row_count(test)]
        if not (folds := [fold for fold in folds if row_count(fold[1])]):
            raise Unsuitable("no test point has this output")
        facts = {}
        if all_rows:
            values = whole_table(whole[0])[output.name]
            facts["range"] = [float(np.nanmin(values)), float(np.nanmax(values))]
        if not output.shape:
            has_random = isinstance(self.source, AdaptiveAndRandom)
            box = answering_box(problem, whole_table(whole[0])) if has_random else None
            return facts | assess_number(
                model, problem, output.name, folds, journal, self.refit, self.max_points,
                keep_inputs=all_rows, box=box, cheaper=cheaper,
            )  # fmt: skip
        from surrobench.study.accuracy.fields import assess_field

        inputs = partial(models.features, models.input_space(problem, folds[0]))
        parts = [(inputs(train), train, inputs(test), test) for train, test in folds]
        scores, sample = assess_field(model, problem, output, parts)
        return facts | {"scores": scores | {"points": row_count(folds[0][0])}, "sample": sample}

    def _gather(
        self,
        problem: Problem,
        simulator: Callable[[Draw], Simulate],
        write: Callable[[Record], None],
    ) -> list[Fold]:
        def answered(table: Columns, role: str) -> Columns:
            if not row_count(table):
                raise Unsuitable("the design holds every legal point, so none is left to test on")
            if not samples.lacks_outputs(problem, table):
                return table
            # Every surrogate gets the same readings, and every seed the same ones to test on.
            simulated = simulator((role,) if role == "test" else (role, seed))(table)
            self.case.require_answer(simulated.failure)
            known = {**table, **simulated.outputs, "failure": np.array(simulated.failure)}
            if role == "training" or not problem.cheap:
                columns = {k: v.tolist() for k, v in known.items() if v.ndim == 1}
                write({"type": "evaluations", "role": role, "columns": columns})
            return known

        seed, source = self.labels["seed"], self.source
        if isinstance(source, Drawn | OwnSplit):
            return [
                (samples.with_noise(problem, answered(a, "training"), seed), answered(b, "test"))
                for a, b in source.folds(problem, seed)
            ]
        calls = source.calls(problem, seed, simulator, self.case.require_answer)
        columns = {k: v.tolist() for k, v in calls.items() if v.ndim == 1}
        if isinstance(source, Adaptive):
            write({"type": "evaluations", "role": "training", "columns": columns})
            train = problem.space.encode(calls)
            test = samples.points_to_test(problem, seed, source.test_size, train)
            return [(calls, answered(test, "test"))]
        roles = np.where(source.is_test(calls), "test", "training").tolist()
        write({"type": "evaluations", "design": "adaptive", "role": roles, "columns": columns})
        return list(source.splits(problem, seed, calls)[source.test].folds)
