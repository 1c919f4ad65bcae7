"""One simulator's calls in a results folder, shared by every run and worker.

    calls/<identity>/<key>.json    a successful call: design, outputs, seconds and folder
    calls/<identity>/<key>.npz     its array outputs
    calls/<identity>/seconds.txt   the duration of each success
    calls/<identity>/folders/      the folders that were kept

The JSON file is written last and renamed into place, so a call is there whole or not at all.
"""

# ruff: noqa: PTH105, PTH108, PTH110, PTH123
import json
import os
import statistics
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.hashing import digest
from surrobench.core.types import Design
from surrobench.processes.waiting import locked

QUICK = 1e-3  # seconds: such a call is as cheap to repeat as to keep
QUICK_KEPT = 1000  # so no more than about this many of them are kept


@dataclass(frozen=True)
class Call:
    """What came of one design."""

    outputs: Mapping[str, Any] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0
    folder: str = ""  # relative to the results folder
    log: Sequence[str] = ()  # the last lines of a failed call


def key_of(design: Design) -> str:
    return digest(sorted(design.items()))


class Store:
    """The files above. Paths are strings here, as `Path` would double the cost of a quick call."""

    def __init__(self, results: Path, identity: str) -> None:
        self.results = results
        self.folder = results / "calls" / identity
        self.path = f"{self.folder}{os.sep}"
        self.folder.mkdir(parents=True, exist_ok=True)
        durations = self.durations()
        self._count, self._total = len(durations), sum(durations)

    @property
    def quick(self) -> bool:
        """Whether calls have so far been too quick to gain from running side by side."""
        return self._total < self._count * QUICK

    @property
    def sated(self) -> bool:
        """Whether further quick calls go unkept."""
        return self._count >= QUICK_KEPT and self.quick

    def has_succeeded(self) -> bool:
        return self._count > 0 or (self.folder / "seconds.txt").exists()

    def durations(self) -> list[float]:
        file = self.folder / "seconds.txt"
        return (
            [int(n) / 1e6 for n in file.read_bytes().split() if n.isdigit()]
            if file.exists()
            else []
        )

    def typical_seconds(self) -> float | None:
        return statistics.fmean(found) if (found := self.durations()) else None

    def note_success(self, seconds: float) -> None:
        if not self.sated or seconds > QUICK:
            with open(f"{self.path}seconds.txt", "ab") as file:
                file.write(b"%d\n" % round(seconds * 1e6))
        self._count, self._total = self._count + 1, self._total + seconds

    def note_failure(self, key: str) -> int:
        """How many designs have failed, in all workers, since the last `forget_failures`."""
        with (self.folder / "failed.txt").open("a+") as file:
            file.write(f"{key}\n")
            file.seek(0)
            return len(set(file))

    def forget_failures(self) -> None:
        (self.folder / "failed.txt").unlink(missing_ok=True)

    def read(self, key: str, outputs: Sequence[Output]) -> Call | None:
        """The kept call, if it has every one of `outputs`."""
        try:
            with open(f"{self.path}{key}.json", "rb") as file:
                record = json.loads(file.read())
            values = record["outputs"]
            if record["arrays"]:
                with np.load(f"{self.path}{key}.npz", allow_pickle=False) as arrays:
                    values |= zip(record["arrays"], arrays.values(), strict=True)
        except (FileNotFoundError, ValueError):
            return None
        if all(o.name in values and np.shape(values[o.name]) == o.shape for o in outputs):
            return Call(values, "", record["seconds"], record["folder"])
        return None

    def write(self, key: str, design: Design, call: Call) -> None:
        arrays = {k: v for k, v in call.outputs.items() if isinstance(v, np.ndarray)}
        record = {
            "design": design,
            "outputs": {k: v for k, v in call.outputs.items() if k not in arrays},
            "arrays": list(arrays),
            "seconds": call.seconds,
            "folder": call.folder,
        }
        part = f"{self.path}{uuid.uuid4().hex}.part"
        if arrays:
            with open(part, "wb") as file:
                np.savez(file, *arrays.values())
                file.flush()
                os.fsync(file.fileno())  # on the disk before the record that vouches for it
            os.replace(part, f"{self.path}{key}.npz")
        with open(part, "wb") as file:
            file.write(json.dumps(record).encode())
        os.replace(part, f"{self.path}{key}.json")

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Be the only one at work on a design."""
        with locked(f"{self.path}{key}.lock"):
            yield
        if os.path.exists(f"{self.path}{key}.json"):  # whoever still waits will find the call
            with suppress(OSError):
                os.unlink(f"{self.path}{key}.lock")

    def discard(self, key: str) -> None:
        for suffix in ("json", "npz"):
            Path(f"{self.path}{key}.{suffix}").unlink(missing_ok=True)
