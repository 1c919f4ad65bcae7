"""Undeclared files that a simulator may read. A change in one is a reason to check it."""

import inspect
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from surrobench.core.hashing import digest, file_digest, is_library, package_digest
from surrobench.core.problem import Problem
from surrobench.simulators.solver import CallSolver

MOST_FILES = 5000
SMALL_BYTES = 100_000  # a larger file is known by its size and times
_NO_INPUT = (".log", ".md", ".pdf", ".png", ".svg", ".html", ".pyc", ".ipynb")
_OURS = re.compile(rb"^\s*(problems *=|\[?variables\b)", re.MULTILINE)  # study and problem files


def files_digest(problem: Problem) -> str:
    """A hash of the files near a simulator; for a built-in one, of this package."""
    function = problem.function
    if isinstance(function, CallSolver) and function.watched:
        return _digest_of(function.watched())
    function = function.call if isinstance(function, CallSolver) else function
    while isinstance(function, partial):
        function = function.func
    try:
        file = Path(inspect.getfile(function if inspect.isroutine(function) else type(function)))
    except (TypeError, OSError):  # compiled code, or typed at a prompt
        file = Path("none")
    if is_library(file):
        return package_digest()
    return _digest_of(files_under(file.parent if file.is_file() else Path.cwd()))


def _digest_of(files: Iterable[Path]) -> str:
    hashes = []
    for file in set(files):
        with suppress(OSError):
            stat = file.stat()
            if stat.st_size > SMALL_BYTES:
                hashes.append(digest(file.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
            elif not (file.suffix == ".toml" and _OURS.search(file.read_bytes())):
                hashes.append(digest(file.name, file_digest(file)))
    return digest(sorted(hashes))


def files_under(folder: Path) -> Iterator[Path]:
    """The nearest first, without results folders, virtual environments and hidden folders."""
    return islice(_walk(folder), MOST_FILES)


def _walk(top: Path) -> Iterator[Path]:
    waiting = deque([top])
    for _ in range(MOST_FILES):
        if not waiting:
            return
        folder = waiting.popleft()
        with suppress(OSError):
            entries = {each.name: each for each in os.scandir(folder)}
            is_results = "locks" in entries and "runs" in entries
            if folder != top and (is_results or "pyvenv.cfg" in entries):
                continue
            for name, each in sorted(entries.items()):
                if name.startswith((".", "__pycache__")) or (is_results and name in _WRITTEN):
                    continue
                if each.is_dir():
                    waiting.append(folder / name)
                elif each.is_file() and not name.endswith(_NO_INPUT):
                    yield folder / name


_WRITTEN = (
    "locks", "runs", "calls", "tables", "figures", "manifest.json", "report-files.json",
    "runs.csv", "summary.csv", "evaluations.csv",
)  # fmt: skip


def files_mentioned(texts: Iterable[str], here: Path) -> set[Path]:
    """Files and programs on the PATH that the words of some scripts name, and those of theirs."""
    programs: dict[str, Path] = {}
    for folder in reversed(os.get_exec_path()):
        with suppress(OSError):
            programs |= {name: Path(folder) for name in os.listdir(folder)}  # noqa: PTH208
    found: set[Path] = set()
    waiting = [(text, here) for text in texts]
    while waiting and len(found) < MOST_FILES:
        text, base = waiting.pop()
        for word in set(re.findall(r"[\w./~+-]{2,250}", text)):
            places = [programs[word] / word] if word in programs else []
            if "/" in word and not word.startswith(("/proc/", "/sys/", "/dev/")):
                places += [Path(os.path.expanduser(word)), Path(f"{base}/{word}")]  # noqa: PTH111
            for file in {each.resolve() for each in places if os.path.isfile(each)} - found:  # noqa: PTH113
                if file.suffix not in _NO_INPUT:
                    found.add(file)
                    if (script := script_text(file)).startswith("#!") or file.suffix == ".sh":
                        waiting.append((script, file.parent))
    return found


def script_text(file: Path) -> str:
    """The text of a small file; "" for a large or unreadable one."""
    with suppress(OSError):
        if file.stat().st_size <= SMALL_BYTES:
            return file.read_text(encoding="utf-8", errors="replace")
    return ""
