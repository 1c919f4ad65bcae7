"""Merge results folders into one, refusing runs that are not comparable."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.storage.folder import MANIFEST, Stored, journal_path, open_folder, write_manifest
from surrobench.storage.manifest import Manifest, RecordedProblem, RecordedRun

_METHODS = ("strategies", "surrogates")  # kept so that the report knows what each label stands for


def merged_manifest(sources: Sequence[Stored]) -> Manifest:
    """The manifest of all the sources' runs. A run that several hold counts once."""
    first, manifests = sources[0], [source.manifest for source in sources]
    problems: dict[str, Stored] = {}
    recipes: dict[str, tuple[Stored, str]] = {}
    runs: dict[str, RecordedRun] = {}

    def refuse(one: Stored, other: Stored, why: str) -> InputError:
        return InputError(f"{one.folder} and {other.folder} are not comparable: {why}")

    for source in sources:
        if source.manifest.kind != first.manifest.kind:
            raise refuse(first, source, "they hold different kinds of study")
        for label, problem in source.manifest.problems.items():
            owner = problems.setdefault(label, source)
            if difference := _difference(problem, owner.manifest.problems[label]):
                raise refuse(owner, source, f"problem {label!r} has {difference}")
            # Draws of an emulator differ by seed, and the fingerprint covers its table.
            if owner is not source and not problem.drawn and _answers_differ(owner, source, label):
                raise refuse(owner, source, f"the simulator of {label!r} gave them other answers")
        for run in source.manifest.runs:
            method = json.dumps(run.labels | {"seed": None})
            owner, recipe = recipes.setdefault(method, (source, run.recipe))
            if recipe != run.recipe and owner is not source:
                why = "has other options, code or library versions; give it another label"
                raise refuse(owner, source, f"method {run.labels['method']!r} {why}")
            runs.setdefault(json.dumps(run.labels), run)
    versions = {
        name: ", ".join(dict.fromkeys(m.versions[name] for m in manifests if name in m.versions))
        for each in manifests
        for name in each.versions
    }
    # Seeds that a race cut short suit only the race's own test, whichever folder came first.
    raced = {label for m in manifests for label, each in m.problems.items() if each.raced}
    return replace(
        first.manifest,
        study={"name": " + ".join(dict.fromkeys(each.study["name"] for each in manifests))}
        | {k: [e for m in manifests for e in m.study.get(k, ())] for k in _METHODS},
        command="\n".join(dict.fromkeys(each.command for each in manifests)),
        versions=versions,
        problems={
            label: replace(owner.manifest.problems[label], raced=label in raced)
            for label, owner in problems.items()
        },
        runs=list(runs.values()),
        key="",
    )


def _difference(one: RecordedProblem, other: RecordedProblem) -> str:
    differs = {
        "another budget": one.budget != other.budget,
        "other past results": json.dumps(one.past) != json.dumps(other.past),  # NaN equals NaN
        "another test size": one.test_size != other.test_size,
        "other options, variables or code": one.fingerprint != other.fingerprint,
    }
    return next((what for what, found in differs.items() if found), "")


def _answers_differ(one: Stored, other: Stored, label: str) -> bool:
    """Whether the designs that both evaluated show an edit, as of a file that the solver reads."""
    problem = one.problem(label)
    if problem.noisy or other.problem(label).noisy:
        return problem.noisy != other.problem(label).noisy
    first, second = _answers(one, label), _answers(other, label)
    shared = list(first.keys() & second.keys())
    a, b = (np.array([each[design] for design in shared]) for each in (first, second))
    return bool(shared) and bool((np.abs(a - b) > 1e-6 * np.abs(a).max(axis=0)).any())


def _answers(stored: Stored, label: str) -> dict[tuple[Any, ...], tuple[float, ...]]:
    """Of each design that succeeded: its objectives, or with none all its outputs."""
    problem, answers = stored.problem(label), dict[tuple[Any, ...], tuple[float, ...]]()
    outputs = problem.objectives or [each for each in problem.outputs if not each.shape]
    for record in (r for run in stored.runs(label) for r in run.records):
        if record["type"] == "evaluations":
            table = record.get("columns") or record | record["designs"] | record["outputs"]
            designs = zip(*(table[each.name] for each in problem.variables), strict=True)
            values = zip(*(table[each.name] for each in outputs), strict=True)
            rows = zip(designs, values, table["failure"], strict=False)
            answers |= {design: answer for design, answer, failure in rows if not failure}
    return answers


def copy_runs(sources: Sequence[Stored], manifest: Manifest, out: Path) -> None:
    """Make `out`, which is claimed, a results folder of `manifest`."""
    if (out / MANIFEST).exists():
        keys, held = {run.key for run in manifest.runs}, open_folder(out).manifest
        if "problems" in held.study and any(run.key not in keys for run in held.runs):
            raise InputError(f"{out} holds another study; choose another folder")
    for source in reversed(sources):
        if source.folder.resolve() == out.resolve():
            continue
        for run in source.manifest.runs:
            journal = journal_path(source.folder, run.key)
            for file in (journal, journal.with_suffix(".log"), journal.with_suffix(".npz")):
                if file.exists():
                    shutil.copyfile(file, out / "runs" / file.name)
    write_manifest(out, manifest)
