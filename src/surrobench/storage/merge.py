"""Merge results folders into one, refusing runs that are not comparable."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError
from surrobench.storage.folder import MANIFEST, Stored, journal_path, open_folder, write_manifest

_FOOTING = {
    "budget": "another budget",
    "past": "other past results",
    "test_size": "another test size",
    "fingerprint": "other options, variables or code",
}


def merged_manifest(sources: Sequence[Stored]) -> dict[str, Any]:
    """The manifest of all the sources' runs. A run that several hold counts once."""
    first = sources[0]
    problems: dict[str, tuple[Stored, dict[str, Any]]] = {}
    recipes: dict[str, tuple[Stored, str]] = {}
    runs: dict[str, dict[str, Any]] = {}

    def refuse(one: Stored, other: Stored, why: str) -> InputError:
        return InputError(f"{one.folder} and {other.folder} are not comparable: {why}")

    for source in sources:
        if source.manifest["kind"] != first.manifest["kind"]:
            raise refuse(first, source, "one measures accuracy, and the other optimisation")
        for label, facts in source.manifest["problems"].items():
            owner, known = problems.setdefault(label, (source, facts))
            for key, difference in _FOOTING.items():
                if json.dumps(facts.get(key)) != json.dumps(known.get(key)):
                    raise refuse(owner, source, f"problem {label!r} has {difference}")
        for run in source.manifest["runs"]:
            labels = run["labels"]
            method = json.dumps(labels | {"seed": None})
            owner, recipe = recipes.setdefault(method, (source, run["recipe"]))
            if recipe != run["recipe"] and owner is not source:
                why = (
                    f"method {labels['method']!r} has other options or code; give it another label"
                )
                raise refuse(owner, source, why)
            runs.setdefault(json.dumps(labels), run)
    commands = dict.fromkeys(source.manifest["command"] for source in sources)
    versions = {
        name: ", ".join(dict.fromkeys(s.manifest["versions"].get(name, "?") for s in sources))
        for name in first.manifest["versions"]
    }
    return first.manifest | {
        "study": {"name": " + ".join(dict.fromkeys(s.manifest["study"]["name"] for s in sources))},
        "command": "\n".join(commands),
        "versions": versions,
        "problems": {label: facts for label, (_, facts) in problems.items()},
        "runs": list(runs.values()),
    }


def copy_runs(sources: Sequence[Stored], manifest: dict[str, Any], out: Path) -> Stored:
    """Make `out`, which is claimed, a results folder of `manifest`."""
    if (out / MANIFEST).exists():
        keys = {run["key"] for run in manifest["runs"]}
        held = open_folder(out).manifest
        if "problems" in held["study"] and any(run["key"] not in keys for run in held["runs"]):
            raise InputError(f"{out} holds another study; choose another folder")
    for source in reversed(sources):
        if source.folder.resolve() == out.resolve():
            continue
        for run in source.manifest["runs"]:
            journal = journal_path(source.folder, run["key"])
            for file in (journal, journal.with_suffix(".log"), journal.with_suffix(".npz")):
                if file.exists():
                    shutil.copyfile(file, out / "runs" / file.name)
    write_manifest(out, manifest)
    return open_folder(out)
