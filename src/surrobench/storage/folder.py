"""The results folder: a manifest of the study's current runs, beside their journals."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock, Timeout

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError
from surrobench.core.hashing import digest, file_digest
from surrobench.storage import format1
from surrobench.storage.journal import Record, read_journal
from surrobench.storage.manifest import FORMAT, Manifest, manifest_from

MANIFEST = "manifest.json"
UNFINISHED = "unfinished"


@dataclass(frozen=True, eq=False)
class StoredRun:
    """`status` is done, skipped or crashed, and `reason` says why for the last two.

    An unfinished run counts as skipped, so that it is never scored beside finished ones.
    """

    key: str
    labels: dict[str, Any]
    status: str
    reason: str
    records: list[Record]  # without `start` and `end`
    end: Record

    @property
    def unfinished(self) -> bool:
        return self.status == "skipped" and self.reason == UNFINISHED


@dataclass(frozen=True, eq=False)
class Stored:
    """An opened results folder. Reading it runs none of the user's code."""

    folder: Path
    manifest: Manifest

    def runs(self, problem: str) -> Iterator[StoredRun]:
        for run in self.manifest.runs:
            if run.labels["problem"] != problem:
                continue
            if run.skip:
                yield StoredRun(run.key, run.labels, "skipped", run.skip, [], {})
                continue
            _, *records = read_journal(journal_path(self.folder, run.key)) or [{}]
            if not records or records[-1]["type"] != "end":
                yield StoredRun(run.key, run.labels, "skipped", UNFINISHED, records, {})
                continue
            end = records.pop()
            reason = end.get("reason", "")
            yield StoredRun(run.key, run.labels, end["status"], reason, records, end)

    def fingerprint(self) -> str:
        """A hash of the manifest and of every file of the runs that it lists."""
        keys = {run.key for run in self.manifest.runs}
        files = [file for file in self.folder.glob("runs/*") if file.stem in keys]
        hashes = sorted((file.name, file_digest(file)) for file in files)
        return digest(file_digest(self.folder / MANIFEST), hashes)

    def problem(self, label: str) -> Definition:
        return self.manifest.problems[label].definition


def journal_path(folder: Path, key: str) -> Path:
    return folder / "runs" / f"{PurePath(key).name}.jsonl"


def open_folder(folder: Path) -> Stored:
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
        if (version := data["format"]) in (1, FORMAT):
            return Stored(folder, manifest_from(format1.upgraded(data) if version == 1 else data))
    except OSError:
        if (folder / "locks").is_dir():
            raise InputError(
                f"{folder} is unfinished, and has no run that counts yet; run its command again"
            ) from None
        raise InputError(f"{folder} is not a results folder: it has no {MANIFEST}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged, or is not ours") from None
    raise InputError(f"{folder} has format {version}, and this is {FORMAT}; upgrade surrobench")


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold a results folder for writing. It may be new, empty or one of ours."""
    if (folder / MANIFEST).exists():
        open_folder(folder)
    for name in ("locks", "runs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "locks" / "folder").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another command is working in {folder}; wait for it to end") from None
    with held:
        yield


def write_manifest(folder: Path, manifest: Manifest) -> None:
    format1.keep_manifest(folder)
    draft = folder / f"{MANIFEST}.new"
    draft.write_text(manifest.to_json(), encoding="utf-8")
    draft.replace(folder / MANIFEST)


def withdraw_manifest(folder: Path) -> None:
    format1.keep_manifest(folder)
    (folder / MANIFEST).unlink(missing_ok=True)


def relative(path: Path, start: Path) -> str:
    """`path` as seen from `start`, so that the two can be moved together."""
    path, start = path.resolve(), start.resolve()
    return (
        PurePath(os.path.relpath(path, start)) if path.drive == start.drive else path
    ).as_posix()
