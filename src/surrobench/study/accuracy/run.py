"""One accuracy run: a surrogate fitted to one output, and its predictions at unseen points."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.errors import Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.metrics.errors import press
from surrobench.problems.external.records import ROW
from surrobench.study.accuracy import model as models
from surrobench.study.accuracy import samples
from surrobench.study.accuracy.samples import Drawn, Fold, Own, length
from surrobench.study.entry import Entry, build_surrogate
from surrobench.study.journal import Journal
from surrobench.study.task import Case
from surrobench.surrogates.ensemble import Ensemble
from surrobench.surrogates.tuning import subsample


@dataclass(frozen=True, eq=False)
class AccuracyRun:
    key: str
    recipe: str
    labels: dict[str, Any]
    skip: str
    calls: int  # a sample's calls are counted on the first run that uses it
    case: Case
    surrogate: Entry
    source: Drawn | Own
    refit: bool  # for PRESS, where it has no closed form
    max_points: int | None

    def prepare(self, folder: Path, jobs: int) -> Callable[[Journal], dict[str, Any]]:
        problem = self.case.problem().within(folder, jobs)
        seed, output = self.labels["seed"], self.labels["output"]
        model = build_surrogate(self.surrogate, seed, problem=problem, output=output)
        return partial(self._assess, problem, model, folder)

    def _assess(
        self, problem: Problem, model: Any, folder: Path, journal: Journal
    ) -> dict[str, Any]:
        output = next(each for each in problem.outputs if each.name == self.labels["output"])
        whole = self._gather(problem, folder, journal)
        folds = [(samples.usable(a, output.name), samples.usable(b, output.name)) for a, b in whole]
        # Every row of a cross-validation is in its first fold, on one side or the other.
        failures = sum(map(length, whole[0])) - sum(map(length, folds[0]))
        journal.write({"type": "data", "failures": failures})
        if not (folds := [fold for fold in folds if length(fold[1])]):
            raise Unsuitable("no test point has this output")
        if not output.shape:
            return self._predict(problem, model, folds, journal)
        from surrobench.study.accuracy.fields import assess_field

        inputs = partial(models.features, models.input_space(problem, folds[0]))
        parts = [(inputs(train), train, inputs(test), test) for train, test in folds]
        scores, sample = assess_field(model, problem, output, parts)
        return {"scores": scores | {"points": length(folds[0][0])}, "sample": sample}

    def _gather(self, problem: Problem, folder: Path, journal: Journal) -> list[Fold]:
        def answered(table: Columns, role: str) -> Columns:
            if not length(table):
                raise Unsuitable("the design holds every legal point, so none is left to test on")
            known = samples.answered(problem, table, folder, self.case.fingerprint)
            if known is not table and (role == "training" or not problem.cheap):
                columns = {k: v.tolist() for k, v in known.items() if v.ndim == 1}
                journal.write({"type": "evaluations", "role": role, "columns": columns})
            return known

        seed = self.labels["seed"]
        return [
            (samples.with_noise(problem, answered(train, "training"), seed), answered(test, "test"))
            for train, test in self.source.folds(problem, seed)
        ]

    def _predict(
        self, problem: Problem, model: Any, folds: list[Fold], journal: Journal
    ) -> dict[str, Any]:
        """Keep the predictions beside the journal: the errors are derived from them on reading."""
        output, space = self.labels["output"], models.input_space(problem, folds[0])
        limit = models.row_limit(model, self.max_points)
        kept: list[dict[str, Array]] = []
        facts = []
        for k, (train, test) in enumerate(folds):
            X, y = subsample(models.features(space, train), train[output], limit)
            start = time.process_time()
            fitted = models.fitted(model, X, y)
            seconds = time.process_time() - start
            predicted, std = models.predictions(fitted, models.features(space, test))
            squares = press(models.left_out(fitted, X, y, self.refit))
            facts.append((len(y), seconds, squares, squares / len(y)))
            kept.append({
                "row": test.get(ROW, np.arange(length(test)) + 1).astype(np.int32),
                "fold": np.full(length(test), k + 1, dtype=np.int16),
                "true": test[output], "predicted": predicted, "std": std,
            })  # fmt: skip
            if problem.draw_fit:
                kept[-1]["inputs"] = space.encode(test)
            journal.write({"type": "fold"}, progress=(k + 1) / (len(folds) + 1))
        arrays: dict[str, Any] = {k: np.concatenate([each[k] for each in kept]) for k in kept[0]}
        np.savez_compressed(journal.path.with_suffix(".npz"), **arrays)
        points, seconds, squares, gmse = np.mean(facts, axis=0).tolist()
        scores = {"points": round(points), "fit_seconds": seconds, "press": squares, "gmse": gmse}
        most = max(length(train) for train, _ in folds)
        reason = f"fitted to a random {limit:,} of {most:,} training rows" if most > limit else ""
        return {"scores": scores, "reason": reason, "ensemble": isinstance(model, Ensemble)}
