"""A run's append-only journal: one JSON record a line.

It opens with a `start` record, which holds the versions that made it, and unless it is cut off
closes with an `end` record that holds its `status`. A run that was cut off starts again.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from surrobench.core.errors import InputError
from surrobench.storage.keys import versions

Record = dict[str, Any]
_PROGRESS = re.compile(rb'"progress": ([\d.]+)(, "status": "\w+")?}\n')


@dataclass(frozen=True)
class Journal:
    path: Path
    _stream: IO[bytes]

    def write(self, record: Record, progress: float = 0.0) -> None:
        """Append a record that has a `type`. `progress` is the share of the run now done."""
        self._append(record | {"progress": round(progress, 3)})

    def end(self, status: str, **more: Any) -> None:
        self._append({"type": "end", **more, "progress": 1, "status": status})

    def _append(self, record: Record) -> None:
        self._stream.write(json.dumps(record).encode() + b"\n")
        self._stream.flush()


@contextmanager
def open_journal(path: Path, labels: dict[str, Any]) -> Iterator[Journal]:
    with path.open("wb") as stream:
        journal = Journal(path, stream)
        journal.write({"type": "start", "labels": labels, "versions": versions()})
        yield journal


def read_journal(path: Path) -> list[Record]:
    """The records from the last `start` on. Format 1 kept earlier attempts before it."""
    records = _parse(path.read_bytes(), path) if path.exists() else []
    starts = [i for i, record in enumerate(records) if record["type"] == "start"]
    return records[starts[-1] :] if starts else []


def _parse(data: bytes, path: Path) -> list[Record]:
    try:
        return list(json.loads(b"[" + b",".join(data.split(b"\n")[:-1]) + b"]"))
    except ValueError:
        raise InputError(f"{path} is damaged; delete it, and that run is made again") from None


def peek(path: Path) -> tuple[float, bool]:
    """(the share done, whether it needs no further attempt), from the file's last bytes alone."""
    try:
        with path.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - 60, 0))
            tail = stream.read()
    except FileNotFoundError:
        return 0.0, False
    match = _PROGRESS.search(tail)
    if not match or match.end() != len(tail):
        return 0.0, False
    return float(match[1]), bool(match[2]) and b"crashed" not in match[2]
