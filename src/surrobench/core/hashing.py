"""Hashes of code and objects, which decide whether a stored result is still good."""

import ast
import hashlib
import io
import sys
import uuid
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_PACKAGE = Path(__file__).resolve().parents[1]


def digest(*parts: object) -> str:
    """A short hash of plain values (text, numbers, bytes and containers of them)."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


@cache
def package_digest() -> str:
    """A hash of every file of this package, as this process found them."""
    suffixes = (".py", ".csv", ".html", ".css", ".js")
    files = (each for each in _PACKAGE.rglob("*.*") if each.suffix in suffixes)
    return digest(sorted(map(file_digest, files)))


def source_digest(file: Path) -> str:
    """A hash of a Python file and of the files of its own project that it imports."""
    return digest(sorted(map(file_digest, imported_files(file))))


def imported_files(file: Path) -> set[Path]:
    """`file` and every file of its own project that it imports, directly or not.

    Importing a package counts as importing all of it, since its modules may be loaded by name.
    """
    top = file
    while (top.parent / "__init__.py").exists():
        top = top.parent
    alone = is_library(file)  # its neighbours are other people's libraries
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        current = waiting.pop()
        if current in found:
            continue
        found.add(current)
        for level, module, names in _imports(current.read_bytes()):
            if (
                not level
                and (package := module.partition(".")[0]) != top.stem
                and (alone or package == _PACKAGE.name)
            ):
                continue
            bases = [current.parents[level - 1]] if level else {top.parent, file.parent}
            for base in bases:
                waiting += _files(base.joinpath(*module.split(".")), names)
    return found


def is_library(path: Path) -> bool:
    """Whether a file is installed or is part of this package, and so not the user's own."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or _PACKAGE in path.parents


def _files(target: Path, names: tuple[str, ...]) -> Iterator[Path]:
    if (module := Path(f"{target}.py")).is_file():
        yield module
    elif target.is_dir():
        modules = [target / f"{name}.py" for name in names]
        if modules and all(each.is_file() for each in modules):
            yield from modules
        else:
            yield from target.rglob("*.py")


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[tuple[int, str, tuple[str, ...]]]:
    """(leading dots, module, names) of each import statement."""
    found: list[tuple[int, str, tuple[str, ...]]] = []
    try:
        statements: list[ast.AST] = [ast.parse(source)]
    except SyntaxError:  # told when the file is run
        return found
    for node in statements:
        if isinstance(node, ast.Import):
            found += [(0, alias.name, ()) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found.append((node.level, node.module or "", tuple(a.name for a in node.names)))
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            statements += getattr(node, block, [])
    return found


def object_digest(value: object) -> str:
    """A hash of an object's state and code. Random, so never matched, if it cannot be pickled."""
    stream = io.BytesIO()
    try:
        pickler = _Hasher(stream)
        pickler.dump(value)
    except Exception:
        return uuid.uuid4().hex
    return digest(stream.getvalue(), sorted(map(_module_digest, pickler.modules)))


def _module_digest(name: str) -> str:
    """The source of a module of the user's; the version of a library's. Ours is in every key."""
    top = name.partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if top in ("__main__", _PACKAGE.name, *sys.stdlib_module_names) or not file.endswith(".py"):
        return ""
    version = getattr(sys.modules.get(top), "__version__", None)
    if version and is_library(Path(file)):
        return f"{top} {version}"
    return source_digest(Path(file).resolve())


class _Hasher(cloudpickle.Pickler):
    """Pickles for hashing only, and notes each module whose code is pickled by name."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return str, (value.__name__ if value.__spec__ else "",)
        if isinstance(value, type | FunctionType):
            module = value.__module__ or ""
            self.modules.add(module)
            local = module == "__main__" or "<" in value.__qualname__
            if module.startswith("_surrobench_user_") and not local:  # its name holds a path
                return str, (value.__qualname__,)
            if isinstance(value, type) and local:  # cloudpickle would give it a random identity
                members = {k: v for k, v in vars(value).items() if k != "_abc_impl"}
                return str, (value.__qualname__,), (value.__bases__, members)
        return super().reducer_override(value)
