"""The user's files that decide a simulator's answers."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from surrobench.core.errors import InputError, SimulatorError
from surrobench.core.hashing import digest, file_digest, imported_files


@dataclass(frozen=True)
class Sources:
    """A hash of each file, as it was when the problem was loaded."""

    hashes: dict[Path, str]

    def identity(self, here: Path) -> str:
        """The same wherever the folder `here` is moved to."""
        names = {f: str(f.relative_to(here)) if here in f.parents else f.name for f in self.hashes}
        return digest(sorted((names[file], each) for file, each in self.hashes.items()))

    def check(self) -> None:
        """An edit in mid-study would file the new simulator's answers as the old one's."""
        for file, each in self.hashes.items():
            if not file.is_file() or _hash(file) != each:
                raise SimulatorError(f"{file} has changed since the study began; start it again")


def sources(files: Iterable[Path]) -> Sources:
    """`files`, and the files of the user's own that the Python ones among them import."""
    found = set(files)
    found = found.union(*(imported_files(file) for file in found if file.suffix == ".py"))
    try:
        return Sources({file: _hash(file) for file in sorted(found)})
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def _hash(file: Path) -> str:
    stat = file.stat()
    if stat.st_size < 100_000:
        return digest(file.read_bytes())
    return _hash_once(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4096)
def _hash_once(file: Path, *stamp: int) -> str:
    return file_digest(file)


def depended_on(patterns: Iterable[str], here: Path) -> Iterator[Path]:
    """The files that `depends` lists: by name, by folder or by a pattern such as `mesh/*.msh`."""
    for pattern in patterns:
        pattern = os.path.expanduser(pattern.removeprefix("{here}/"))  # noqa: PTH111
        exact = (here / pattern).exists()
        names = [pattern] if exact else glob.glob(pattern, root_dir=here, recursive=True)  # noqa: PTH207
        if not names:
            raise InputError(f"depends: there is no {pattern!r} in {here}")
        for path in (here / name for name in names):
            within = path.rglob("*") if path.is_dir() else [path]
            yield from (f for f in within if f.is_file() and "__pycache__" not in f.parts)


def named_in(text: str, here: Path) -> Iterator[Path]:
    """The files that an argument or a template names through `{here}`. A log is no input."""
    for found in re.finditer(r"\{here\}([^\n]{1,1000}?)(?=\{here\}|$)", text, re.MULTILINE):
        rest = found[1]
        ends = [m.start() for m in re.finditer(r"""[\s"',;)]|$""", rest)]  # a name may hold spaces
        for file in (Path(f"{here}{rest[:end]}") for end in ends):
            if os.path.isfile(file) and file.suffix != ".log":  # noqa: PTH113
                yield file
