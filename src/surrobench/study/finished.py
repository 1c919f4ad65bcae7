"""Tell that a folder already holds a study, without planning it.

Planning builds every method, which imports scikit-learn and takes seconds. But the key of a
built-in method follows from our source and its options, so those can be hashed in its place.
Problems, but for emulators, and the user's own methods are built and hashed just as a plan would.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError
from surrobench.core.hashing import digest, file_digest, package_digest
from surrobench.core.options import read_toml
from surrobench.core.problem import Problem
from surrobench.core.registry import Registry
from surrobench.designs import DESIGNS
from surrobench.storage.folder import (
    MANIFEST,
    journal_path,
    open_folder,
    relative,
    versions,
)
from surrobench.storage.journal import peek
from surrobench.storage.manifest import definition_facts, to_json
from surrobench.strategies import STRATEGIES
from surrobench.study.entry import Entry, is_problem_file, parse_entry
from surrobench.study.optimisation.method import own_surrogate
from surrobench.study.spec import Study
from surrobench.study.task import Case, Plan, cases_of
from surrobench.surrogates import SURROGATES

NOTE = ".study"


def question(study: Study, folder: Path, command: str) -> str:
    """A hash of all that a plan and its manifest are made from, but for the problems' contents."""
    lists = (STRATEGIES, study.strategies), (SURROGATES, study.surrogates), (DESIGNS, study.designs)
    try:
        codes = [[*_codes(kind, each, study.base)] for kind, listed in lists for each in listed]
        codes += [[_emulator(parse_entry("problem", each, study.base))] for each in study.problems]
        past = study.start_from and file_digest(study.base / study.start_from)
    except (InputError, OSError):  # planning tells of it, and better
        return ""
    base = relative(study.base, folder)
    return digest(to_json(dict(study)), codes, past, base, command, package_digest(), versions())


def _codes(registry: Registry, written: Any, base: Path) -> Iterator[str]:
    entry = parse_entry(registry.kind, written, base)
    with entry.blamed():
        ours = entry.is_named and entry.source in registry.built_in
        yield entry.label
        yield entry.options_digest() if ours else entry.fingerprint(registry)
        if registry is STRATEGIES:
            model = entry.options.get("surrogate", None if ours else own_surrogate(entry))
            if model is not None:
                yield from _codes(SURROGATES, model, base)


def _emulator(entry: Entry) -> str:
    """A hash of a problem that fits a built-in surrogate to a table, unfitted; else ""."""
    if not is_problem_file(entry.source):
        return ""
    file = (entry.base / entry.source).resolve()
    keys = read_toml(file) | dict(entry.options)
    table, model = file.parent / str(keys.get("table", "")), str(keys.get("surrogate", "gp"))
    if not table.is_file() or model not in SURROGATES.built_in:
        return ""
    return digest(file.name, to_json(keys), file_digest(table))


def note_finished(asked: str, plan: Plan, folder: Path) -> None:
    """`asked` was hashed before the study was planned, so an edit made since is noticed."""
    with suppress(InputError):  # a problem file is in the midst of an edit: the next command plans
        (folder / NOTE).write_text(_answered(asked, folder) + _problems(plan.study, plan.cases))


def finished_cases(asked: str, study: Study, folder: Path) -> list[Case] | None:
    """If the folder lacks nothing of the study, its problems but for emulators; else None."""
    note = (folder / NOTE).read_text(errors="replace")
    if not asked or not note.startswith(answered := _answered(asked, folder)):
        return None
    keys = {run.key for run in open_folder(folder).manifest.runs if not run.skip}
    if not all(peek(journal_path(folder, key))[1] for key in keys):
        return None
    try:
        cases = cases_of(study, lambda entry: not _emulator(entry))
    except InputError:
        return None
    return cases if note == answered + _problems(study, cases) else None


def _answered(asked: str, folder: Path) -> str:
    return digest(asked, (folder / MANIFEST).exists() and file_digest(folder / MANIFEST))


def _problems(study: Study, cases: Sequence[Case]) -> str:
    built = [each for each in cases if not _emulator(each.entry)]
    return digest(
        [
            (
                c.label,
                c.fingerprint,
                to_json(definition_facts(c.problem())),
                _splits(study, c.problem()),
            )
            for c in built
        ]
    )


def _splits(study: Study, problem: Problem) -> list[Any]:
    """What a plan reads of a problem's own training and test sets."""
    if study.strategies or not problem.splits:
        return []
    from surrobench.study.accuracy.samples import length, splits_of

    return [(s.name, *map(length, chain(*s.folds))) for s in splits_of(problem, study.seeds[0])]
