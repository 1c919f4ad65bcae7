"""An entry of a study: what it names, its label, and the hash of what it stands for."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from surrobench.core.errors import InputError
from surrobench.core.hashing import digest, object_digest, source_digest
from surrobench.core.options import build
from surrobench.core.problem import Problem
from surrobench.core.registry import Registry, load_object
from surrobench.problems import PROBLEMS
from surrobench.surrogates import SURROGATES

_OBJECT = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):([\w.]+)")  # in a file or in a module


@dataclass(frozen=True, eq=False)
class Entry:
    """`source` is a name, a path (relative to `base`) or an object."""

    kind: str
    source: Any
    label: str
    options: Mapping[str, Any] = field(default_factory=dict)
    base: Path = Path()
    stamp: str = ""  # of the file that it names, as that was when the study was read

    def target(self, registry: Registry) -> Any:
        if self.stamp and self.stamp != _stamp(self.source, self.base):
            raise InputError(f"{self.source} was edited during the study; run the study again")
        return registry.load(self.located(self.source)) if self.is_named else self.source

    @property
    def is_named(self) -> bool:
        return isinstance(self.source, str)

    def located(self, value: Any) -> Any:
        """`value` with every "file.py:object" in it made absolute."""

        def absolute(where: str, name: str) -> str:
            return f"{self.base / where if where.endswith('.py') else where}:{name}"

        return _map_objects(value, absolute)

    def code(self, registry: Registry) -> str:
        """A hash of its name or the user's code, and of its options, wherever the files lie.

        A built-in name is not imported, so this is quick.
        """
        built_in = self.is_named and self.source in registry.built_in
        what = self.source if built_in else object_digest(self.target(registry))
        return digest(what, self.options_digest())

    def options_digest(self) -> str:
        def code(where: str, name: str) -> str:
            if where.endswith(".py"):
                return f"{source_digest((self.base / where).resolve())}:{name}"
            with suppress(InputError):  # else it is only text with a colon in it
                return object_digest(load_object(f"{where}:{name}"))
            return f"{where}:{name}"

        return object_digest(_map_objects(dict(sorted(self.options.items())), code))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Name this entry in any error of building it."""
        try:
            yield
        except InputError as error:
            if str(self.source) in str(error):
                raise
            raise type(error)(f"{self.kind} {self.label!r}: {error}") from None
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"{self.kind} {self.label!r} cannot be built: {reason}") from error


def _stamp(source: Any, base: Path) -> str:
    where = source.rpartition(":")[0] if isinstance(source, str) else ""
    file = base / where
    return source_digest(file.resolve()) if where.endswith(".py") and file.is_file() else ""


def _map_objects(value: Any, change: Any) -> Any:
    if isinstance(value, str) and (match := _OBJECT.fullmatch(value)):
        return change(*match.groups())
    if type(value) is dict:
        return {key: _map_objects(each, change) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_objects(each, change) for each in value)
    return value


def parse_entry(kind: str, written: Any, base: Path = Path()) -> Entry:
    options = dict(written) if isinstance(written, Mapping) else {"name": written}
    if "name" not in options:
        raise InputError(f"the {kind} {written} needs a 'name'")
    source, label = options.pop("name"), options.pop("label", None)
    if isinstance(source, PurePath):
        source = str(source)
    if source is None or isinstance(source, int | float | list):
        raise InputError(f"a {kind} is a name, or a table with a 'name'; not {source!r}")
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise InputError(f"the label of {kind} {source!r} must be some text")
    label = label or _own_name(source)
    return Entry(kind, source, label, options, base.absolute(), _stamp(source, base))


def _own_name(source: Any) -> str:
    if isinstance(source, str):
        return PurePath(source).stem if is_problem_file(source) else source.rpartition(":")[2]
    if isinstance(source, Problem):
        return source.name
    return str(getattr(source, "__name__", type(source).__name__)).strip("<>")


def parse_entries(kind: str, written: Sequence[Any], base: Path) -> list[Entry]:
    """Entries with labels of their own: where two share one, their options are added to it."""
    entries = [parse_entry(kind, each, base) for each in written]
    uses = Counter(entry.label for entry in entries)
    for i, entry in enumerate(entries):
        if uses[entry.label] > 1 and entry.options and entry.label == _own_name(entry.source):
            options = ", ".join(f"{key}={value}" for key, value in entry.options.items())
            entries[i] = replace(entry, label=f"{entry.label} ({options})")
    refuse_repeated_labels(kind, [entry.label for entry in entries])
    return entries


def refuse_repeated_labels(kind: str, labels: Sequence[str]) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"the {kind} {label!r} is listed twice; give each a label of its own")


def is_problem_file(source: Any) -> bool:
    return isinstance(source, str) and source.lower().endswith(".toml")


def build_problem(entry: Entry) -> Problem:
    with entry.named_in_errors():
        if is_problem_file(entry.source):
            from surrobench.simulators.file import load_problem_file

            return load_problem_file(entry.base / entry.source, **entry.options)
        problem = entry.target(PROBLEMS)
        if callable(problem):
            problem = build(problem, entry.located(dict(entry.options)))
        elif entry.options:
            raise InputError("a ready Problem takes no options")
        if not isinstance(problem, Problem):
            raise InputError("it is not a Problem, nor a function that returns one")
        return problem


def make_problem(name: Any, /, **options: Any) -> Problem:
    """A problem from its name, its file or an import path, with options."""
    entry = parse_entry("problem", name)
    return build_problem(replace(entry, options={**entry.options, **options}))


def build_surrogate(entry: Entry, seed: int | None = None, **context: Any) -> Any:
    """A fresh estimator. It is given whichever of `context` (problem, output) it has room for.

    It gets the run's `seed` unless the user chose one, so that its own luck varies between runs.
    """
    from surrobench.surrogates.make import inform, make_surrogate

    with entry.named_in_errors():
        estimator = make_surrogate(entry.target(SURROGATES), **entry.located(dict(entry.options)))
        own = estimator.get_params() if hasattr(estimator, "get_params") else {}
        given = not entry.is_named and own.get("random_state") is not None
        chosen = given or "random_state" in entry.options
        if seed is not None and "random_state" in own and not chosen:
            estimator.set_params(random_state=seed % 2**32)
        return inform(estimator, **context)
