"""Names for problems, surrogates, strategies and designs.

A registry holds import paths, so listing it loads no heavy library.
"""

import hashlib
import importlib
import sys
import types
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError, unknown


@dataclass(frozen=True)
class Registry:
    """`built_in` maps a name to ("module:object", a one-line summary).

    Modules are relative to `package`, which is also the entry-point group through which other
    distributions add names.
    """

    kind: str
    package: str
    built_in: dict[str, tuple[str, str]]

    @cached_property
    def entries(self) -> dict[str, tuple[str, str]]:
        """Every name, with its full import path and summary."""
        entries = {k: (f"{self.package}.{path}", text) for k, (path, text) in self.built_in.items()}
        for name, (path, *_) in self._plugins.items():
            self._refuse_clash(name)
            entries[name] = (path, f"from {path.partition(':')[0]}")
        return entries

    @cached_property
    def _plugins(self) -> dict[str, list[str]]:
        """The import paths that installed packages register under each name."""
        from importlib.metadata import entry_points

        paths: dict[str, list[str]] = {}
        for point in entry_points(group=self.package):
            paths.setdefault(point.name, []).append(point.value)
        return paths

    def _refuse_clash(self, name: str) -> None:
        owners = sorted(set(self._plugins.get(name, ()))) + ["surrobench"] * (name in self.built_in)
        if len(owners) > 1:
            raise InputError(
                f"the {self.kind} name {name!r} is registered by {' and by '.join(owners)}; "
                f"rename the plugin's entry point in {self.package!r}, or uninstall it"
            )

    def load(self, name: str) -> Any:
        """The object behind a registered name, "module:object" or "file.py:object"."""
        self._refuse_clash(name)
        if name in self.built_in:
            try:
                return load_object(f"{self.package}.{self.built_in[name][0]}")
            except InputError as error:
                if ".peers." in f".{self.built_in[name][0]}":
                    raise InputError(
                        f"{self.kind} {name!r} needs the extra 'peers': run "
                        f'pip install ".[peers]" in the surrobench folder ({error.__cause__})'
                    ) from error
                raise
        if ":" in name:
            return load_object(name)
        if name in self._plugins:
            return load_object(self._plugins[name][0])
        raise unknown(self.kind, name, [*self.built_in, *self._plugins])


def load_object(path: str) -> Any:
    """The object that "module:object" or "file.py:object" names."""
    where, _, attribute = path.rpartition(":")
    if where.endswith(".py") and not Path(where).is_file():
        raise InputError(f"{where}: no such file")
    try:
        is_file = where.endswith(".py")
        module = _run_file(Path(where).resolve()) if is_file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {where}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        public = [name for name in vars(module) if not name.startswith("_")]
        raise InputError(f"{where}: {unknown('object', attribute, public)}") from None


def _run_file(file: Path) -> types.ModuleType:
    """A user's file as a module, run afresh whenever it or a neighbour it imports has changed."""
    from surrobench.core.hashing import imported_files, source_digest

    stamp = hashlib.sha256(f"{file}{source_digest(file)}".encode()).hexdigest()[:16]
    name = f"_surrobench_user_{stamp}"
    if name in sys.modules:
        return sys.modules[name]
    for each in imported_files(file) - {file}:
        if each.is_relative_to(file.parent):  # forget its old self, or a namesake from elsewhere
            dotted = ".".join(each.relative_to(file.parent).with_suffix("").parts)
            if dotted not in sys.stdlib_module_names and not dotted.startswith("surrobench."):
                sys.modules.pop(dotted.removesuffix(".__init__"), None)
            with suppress(OSError):  # bytecode misses an edit within the same second
                Path(cache_from_source(str(each))).unlink()
    if str(file.parent) in sys.path:
        sys.path.remove(str(file.parent))
    sys.path.insert(0, str(file.parent))  # as when Python runs the file as a script
    importlib.invalidate_caches()
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
