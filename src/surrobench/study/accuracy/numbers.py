"""Score a surrogate on an output that is a number."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from surrobench.core.columns import row_count
from surrobench.core.errors import Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns
from surrobench.metrics.errors import press
from surrobench.storage.journal import Journal
from surrobench.study.accuracy import model as models
from surrobench.study.accuracy.samples import Fold
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.held_out import each_fold, left_out_errors, predictions
from surrobench.surrogates.spacing import near_repeats
from surrobench.surrogates.tuning import subsample
from surrobench.tabular.records import ROW


def assess_number(
    model: Any,
    problem: Problem,
    output: str,
    folds: list[Fold],
    journal: Journal,
    refit: bool,
    max_points: int | None,
    keep_inputs: bool = False,
    box: Array | None = None,
    cheaper: Sequence[list[Columns]] = (),
) -> dict[str, Any]:
    """Keep the predictions beside the journal: the errors are derived from them on reading.

    The first fold's model also gives its standard deviation at the features `box`. `cheaper` has,
    for each fold, a table for each cheaper fidelity level.
    """
    space = models.input_space(problem, folds[0])
    limit = models.row_limit(model, max_points)
    kept: list[dict[str, Array]] = []
    facts, arrays = [], dict[str, Any]()
    data = (
        (*subsample(models.features(space, a), a[output], limit), models.features(space, b))
        for a, b in folds
    )
    for k, ((_, test), fold) in enumerate(zip(folds, data, strict=True)):
        told = models.with_cheaper(model, space, cheaper[k] if cheaper else [], output, limit)
        (each,) = each_fold(told, [fold])
        count, groups = len(each.y), near_repeats(each.X)
        try:
            squares = press(left_out_errors(each.model, each.X, each.y, groups, count * refit))
        except Unsuitable:
            squares = math.nan
        facts.append((count, each.seconds, squares, squares / count))
        kept.append({
            "row": test.get(ROW, np.arange(row_count(test)) + 1).astype(np.int32),
            "fold": np.full(row_count(test), k + 1, dtype=np.int16),
            "true": test[output], "predicted": each.predicted, "std": each.std,
        })  # fmt: skip
        if problem.draw_fit:
            kept[-1]["inputs"] = space.encode(test)
        if box is not None and len(box) and not k:
            arrays["box_std"] = predictions(each.model, box)[1]
        if keep_inputs:
            kept[-1]["values"] = np.column_stack([_as_numbers(v, test) for v in problem.variables])
        journal.write({"type": "fold"}, progress=(k + 1) / (len(folds) + 1))
    arrays |= {k: np.concatenate([each[k] for each in kept]) for k in kept[0]}
    np.savez_compressed(journal.path.with_suffix(".npz"), **arrays)
    points, seconds, squares, gmse = np.mean(facts, axis=0).tolist()
    scores = {"points": round(points), "fit_seconds": seconds, "press": squares, "gmse": gmse}
    most = max(row_count(train) for train, _ in folds)
    reason = f"fitted to a random {limit:,} of {most:,} training rows" if most > limit else ""
    return {"scores": scores, "reason": reason, "ensemble": capabilities(model).is_ensemble}


def _as_numbers(variable: Variable, table: Columns) -> Array:
    """Its values exactly; of a choice, their positions in its list."""
    values = table[variable.name].tolist()
    return np.array(
        list(map(variable.choices.index, values)) if variable.choices else values, float
    )
