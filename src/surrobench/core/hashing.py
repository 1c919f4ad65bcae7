"""Hashes of code and objects, which decide whether a stored result is still good."""

import ast
import hashlib
import inspect
import io
import sys
import uuid
from collections.abc import Iterator
from functools import lru_cache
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


def package_digest() -> str:
    """A hash of all the source of this installation."""
    return digest(sorted(map(file_digest, _PACKAGE.rglob("*.py"))))


def source_digest(file: Path) -> str:
    """A hash of a Python file and of the files of its own project that it imports."""
    return digest(sorted(map(file_digest, imported_files(file))))


def imported_files(file: Path) -> set[Path]:
    """`file` and every file of its own project that it imports, directly or not.

    Importing a package counts as importing all of it, since a registry loads by name.
    """
    top = file
    while (top.parent / "__init__.py").exists():
        top = top.parent
    alone = top == _PACKAGE or _is_installed(top)  # its neighbours are other people's libraries
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        current = waiting.pop()
        if current in found:
            continue
        found.add(current)
        for level, module, names in _imports(current.read_bytes()):
            if alone and not level and module.partition(".")[0] != top.stem:
                continue
            bases = [current.parents[level - 1]] if level else {top.parent, file.parent}
            for base in bases:
                waiting += _files(base.joinpath(*module.split(".")), names)
    return found


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _files(target: Path, names: tuple[str, ...]) -> Iterator[Path]:
    if (module := Path(f"{target}.py")).is_file():
        yield module
    elif target.is_dir() and target != _PACKAGE:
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


def own_digest(*objects: Any) -> str:
    """A hash of the files that define `objects`, without what those files import."""
    return digest([file_digest(Path(inspect.getfile(each))) for each in objects])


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
    """The source of a module of ours or the user's; the version of a library's."""
    top = name.partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if top == "__main__" or top in sys.stdlib_module_names or not file.endswith(".py"):
        return ""
    version = getattr(sys.modules.get(top), "__version__", None)
    if top != "surrobench" and version and _is_installed(Path(file)):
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
