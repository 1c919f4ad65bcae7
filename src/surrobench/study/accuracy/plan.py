"""Cross problems, designs, sizes, seeds, outputs and surrogates into runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from surrobench.core.columns import row_count
from surrobench.core.definition import Output
from surrobench.core.errors import InputError, unknown
from surrobench.core.hashing import digest
from surrobench.core.options import check_options
from surrobench.core.problem import Problem
from surrobench.designs import DESIGNS
from surrobench.designs.adaptive import adaptive
from surrobench.storage.keys import key
from surrobench.study.accuracy.adaptive import TESTS, Adaptive, AdaptiveAndRandom
from surrobench.study.accuracy.run import AccuracyRun
from surrobench.study.accuracy.samples import Drawn, OwnSplit, lacks_outputs, splits_of
from surrobench.study.case import Case
from surrobench.study.entry import Entry, build_surrogate, parse_entries
from surrobench.study.spec import Study, check_size
from surrobench.study.task import Plan
from surrobench.surrogates import SURROGATES

DEFAULT_SURROGATES = ("quadratic", "rbf", "gp")
OWN_SPLITS = (
    "This problem has its own training and test points, so the study's seeds do not apply: they "
    "would score the same points again."
)


@dataclass(frozen=True, eq=False)
class _Sample:
    """The data that one seed gives every surrogate."""

    design: str
    size: int
    seed: int
    source: Drawn | OwnSplit | Adaptive | AdaptiveAndRandom
    fingerprint: str
    calls: int
    skip: str = ""


def plan(study: Study, cases: Sequence[Case]) -> Plan:
    study.refuse_keys("budget", "audit", "start_from", because="without 'strategies'")
    problems = [case.problem() for case in cases]
    if all(problem.splits for problem in problems):
        study.refuse_keys("designs", "sizes", "test_size", because="of problems with own splits")
    names = [each.name for problem in problems for each in problem.outputs]
    for name in study.outputs:
        if name not in names:
            raise unknown("output", name, names)
    tasks: list[AccuracyRun] = []
    extra: dict[str, Any] = {}
    for case, problem in zip(cases, problems, strict=True):
        with case.entry.named_in_errors():
            if not problem.space.dimension:
                raise InputError("every variable is fixed, so there is nothing to learn")
            outputs = _outputs(study, problem)
        if problem.splits:
            notes = (*problem.notes, *[OWN_SPLITS] * (len(study.seeds) > 1))
            extra[case.label] = replace(
                case.recorded(own_splits=True), definition=replace(problem, notes=notes)
            )
            samples = list(_own(problem, study.seeds[0]))
        else:
            test_size = study.test_size or (1000 if problem.cheap else 30)
            extra[case.label] = case.recorded(test_size=test_size)
            samples = list(_drawn(study, problem, test_size, outputs))
            if spent := [
                each.source for each in samples if isinstance(each.source, AdaptiveAndRandom)
            ]:
                noted = replace(problem, notes=(*problem.notes, spent[0].note))
                extra[case.label] = replace(case.recorded(own_splits=True), definition=noted)
        surrogates = parse_entries("surrogate", study.surrogates or _defaults(outputs), study.base)
        check_size(len(tasks) + len(samples) * len(outputs) * len(surrogates))
        tasks += _runs(study, case, samples, outputs, surrogates)
    return Plan("accuracy", tasks, extra)


def _outputs(study: Study, problem: Problem) -> list[Output]:
    """Those asked for; else the arrays, if it has any; else all."""
    if not study.outputs:
        return [each for each in problem.outputs if each.shape] or list(problem.outputs)
    if asked := [each for each in problem.outputs if each.name in study.outputs]:
        return asked
    raise InputError(f"it has none of the outputs {', '.join(study.outputs)}")


def _defaults(outputs: list[Output]) -> list[Any]:
    if any(each.shape for each in outputs):
        from surrobench.study.accuracy.snapshots import FIELD_SURROGATES

        return list(FIELD_SURROGATES)
    return list(DEFAULT_SURROGATES)


def _own(problem: Problem, seed: int) -> Iterator[_Sample]:
    """Splits that share a name are independent replicates, and count as seeds."""
    names = [split.name for split in splits_of(problem, seed)]
    for i, split in enumerate(splits_of(problem, seed)):
        train, test = split.folds[0]
        size = row_count(train) + (row_count(test) if len(split.folds) > 1 else 0)
        calls = sum(row_count(t) for fold in split.folds for t in fold if lacks_outputs(problem, t))
        replicate = names[:i].count(split.name)
        fingerprint = digest(split.name, seed) if replicate else split.name
        yield _Sample(split.name, size, seed + replicate, OwnSplit(i, seed), fingerprint, calls)


def _drawn(
    study: Study, problem: Problem, test_size: int, outputs: list[Output]
) -> Iterator[_Sample]:
    """A structured design has its own size, so two sizes may give one sample, or one refusal."""
    per_variable = (5, 10, 20) if problem.cheap else (10,)
    sizes = study.sizes or [min(k * max(problem.space.dimension, 2), 500) for k in per_variable]
    designs = parse_entries("design", study.designs or ["lhs"], study.base)
    check_size(len(designs) * len(sizes) * len(study.seeds))
    test_calls = test_size
    for design in designs:
        with design.named_in_errors():
            options = check_options(design.target(DESIGNS), design.options)
        if design.target(DESIGNS) is adaptive:
            for size in dict.fromkeys(sizes):
                with design.named_in_errors():
                    source = Adaptive.of(problem, outputs, size, test_size)
                    tests = AdaptiveAndRandom.each_test(source, **options) if options else []
                for seed in study.seeds:
                    for each in tests:
                        calls = 0 if each.test else size
                        yield _Sample(TESTS[each.test], size, seed, each, digest(repr(each)), calls)
                    if not tests:
                        mark = digest(repr(source))
                        yield _Sample(design.label, size, seed, source, mark, size + test_calls)
                        test_calls *= problem.cheap
            continue
        code, seen = design.code(DESIGNS), set()
        for asked_size in sizes:
            drawn = Drawn(design, asked_size, test_size)
            sample = _sized(problem, drawn, study.seeds[0], digest(code, asked_size, test_size))
            if (outcome := sample.skip or sample.size) in seen:
                continue
            seen.add(outcome)
            again = sample.skip or _repeats(problem, drawn)
            for seed in study.seeds:
                skip = sample.skip if seed == sample.seed else again
                yield replace(sample, seed=seed, skip=skip, calls=sample.size + test_calls)
                if not (skip or problem.cheap):
                    test_calls = 0


def _sized(problem: Problem, source: Drawn, seed: int, fingerprint: str) -> _Sample:
    try:
        size, skip = len(source.points(problem, seed)), ""
    except InputError as error:  # this design does not exist in this dimension
        size, skip = source.size, str(error)
    return _Sample(source.design.label, size, seed, source, fingerprint, 0, skip)


def _repeats(problem: Problem, source: Drawn) -> str:
    """Why further seeds would be no new evidence, if that is so."""
    if problem.cheap or not np.array_equal(source.points(problem, 0), source.points(problem, 1)):
        return ""
    return "this design and the test points are the same for every seed"


def _runs(
    study: Study, case: Case, samples: list[_Sample], outputs: list[Output], surrogates: list[Entry]
) -> Iterator[AccuracyRun]:
    for each in surrogates:
        build_surrogate(each, problem=case.problem(), output=outputs[0].name)
    codes = [each.code(SURROGATES) for each in surrogates]
    settings = case.fingerprint, bool(study.press), study.max_points
    for sample in samples:
        pairs = product(outputs, zip(surrogates, codes, strict=True))
        for i, (output, (surrogate, code)) in enumerate(pairs):
            recipe = key(settings, sample.fingerprint, output.name, code)
            labels = {
                "problem": case.label, "method": surrogate.label, "surrogate": surrogate.label,
                "design": sample.design, "size": sample.size, "seed": sample.seed,
                "output": output.name,
            }  # fmt: skip
            yield AccuracyRun(
                digest(recipe, case.revision, sample.seed), recipe, labels, sample.skip,
                0 if i else sample.calls, case, surrogate, sample.source, bool(study.press),
                study.max_points,
            )  # fmt: skip
