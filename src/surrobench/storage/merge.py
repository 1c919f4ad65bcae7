"""Merge results folders into one, refusing runs that are not comparable."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from surrobench.core.errors import InputError
from surrobench.storage.folder import MANIFEST, Stored, journal_path, open_folder, write_manifest
from surrobench.storage.manifest import Manifest, RecordedProblem, RecordedRun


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
    return replace(
        first.manifest,
        study={"name": " + ".join(dict.fromkeys(each.study["name"] for each in manifests))},
        command="\n".join(dict.fromkeys(each.command for each in manifests)),
        versions=versions,
        problems={label: owner.manifest.problems[label] for label, owner in problems.items()},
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
