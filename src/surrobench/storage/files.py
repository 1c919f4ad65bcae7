"""Write a command's files into a folder, and never over a file that no command wrote.

The folder keeps a hash of each. So a table that the user saves under one of these names, or a
file that they edit, is not taken for ours.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from surrobench.core.errors import InputError
from surrobench.core.hashing import file_digest
from surrobench.storage import format1

RECORD = "report-files.json"
REPORT_FILES = ("report.html", "runs.csv", "summary.csv", "evaluations.csv")


def _recorded(folder: Path) -> dict[str, list[str]]:
    """For each file of ours, the hashes that it may have."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        record = []
    if isinstance(record, dict):
        return record
    return {name: [file_digest(folder / name)] for name in format1.report_files(folder, record)}


def _is_ours(folder: Path, name: str, record: Mapping[str, list[str]]) -> bool:
    return (
        name in record and (folder / name).is_file() and file_digest(folder / name) in record[name]
    )


def require_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse, before any work, if one of these files is there and is not as we wrote it."""
    record = _recorded(folder)
    for name in names:
        if (folder / name).exists() and not _is_ours(folder, name, record):
            raise InputError(
                f"{folder / name} would be overwritten, and is not as surrobench wrote it; move "
                "it, or choose another folder with --out"
            )


def write_files(
    folder: Path, files: Mapping[str, bytes | Iterable[bytes]], outdated: tuple[str, ...] = ()
) -> None:
    """Each file is replaced whole. Others of ours go if their names begin as one of `outdated`."""
    require_free(folder, files)
    record, drafts = _recorded(folder), {}
    for name in [each for each in record if each.startswith(outdated) and each not in files]:
        if _is_ours(folder, name, record) and folder.resolve() in (folder / name).resolve().parents:
            (folder / name).unlink()
        del record[name]
    for name, content in files.items():
        draft = drafts[name] = _draft(folder / name, content)
        former = [file_digest(folder / name)] if (folder / name).exists() else []
        record[name] = [file_digest(draft), *former]  # both, in case this is interrupted
    _draft(folder / RECORD, json.dumps(record, indent=0).encode()).replace(folder / RECORD)
    for name, draft in drafts.items():
        draft.replace(folder / name)


def _draft(file: Path, content: bytes | Iterable[bytes]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with (draft := file.with_name(f".{file.name}.new")).open("wb") as stream:
        stream.writelines([content] if isinstance(content, bytes) else content)
    return draft
