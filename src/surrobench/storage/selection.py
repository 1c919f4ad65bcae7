"""A results folder as it would be had only some of its methods run. Nothing on disk changes."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from surrobench.core.errors import InputError, unknown
from surrobench.storage.folder import Stored


def with_methods(stored: Stored, methods: str | Sequence[str]) -> Stored:
    """Each of `methods` is a label, or several with commas between."""
    manifest = stored.manifest
    if manifest.kind == "design":
        raise InputError(f"{stored.folder} holds one run of optimise, so it has only one method")
    known = list(dict.fromkeys(run.labels["method"] for run in manifest.runs))
    texts = [methods] if isinstance(methods, str) else methods
    if not (wanted := [name for text in texts for name in _names(text, known)]):
        raise InputError(f"name at least one of the methods: {', '.join(known)}")
    for name in (name for name in wanted if name not in known):
        raise unknown("method", name, known)
    runs = [run for run in manifest.runs if run.labels["method"] in wanted]
    labels = {run.labels["problem"] for run in runs}
    words = ["surrobench", "report", str(stored.folder), "--methods", ",".join(wanted)]
    selected = replace(
        manifest,
        study=manifest.study | {"left_out": [name for name in known if name not in wanted]},
        command=manifest.command and f"{manifest.command}\n{shlex.join(words)}",
        problems={label: each for label, each in manifest.problems.items() if label in labels},
        runs=runs,
    )
    return Stored(stored.folder, selected)


def _names(text: str, known: list[str]) -> list[str]:
    """A comma inside a known label, as in "de (cr=0.5, f=0.3)", does not part it."""
    labels = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    found = re.findall(rf"\s*({labels}|[^,]*?)\s*(?:,|$)", text)
    return [name for name in found if name]
