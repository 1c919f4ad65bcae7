"""A problem file: the user's variables and outputs, and a command, a function or a table."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError
from surrobench.core.hashing import digest, object_digest
from surrobench.core.options import read_toml, validate
from surrobench.core.problem import Problem
from surrobench.core.registry import load_object
from surrobench.core.space import Variable
from surrobench.core.types import Design
from surrobench.processes.program import LOG
from surrobench.simulators.command import SCRIPTS, Command, read_template
from surrobench.simulators.deck import Pick
from surrobench.simulators.declared import known_values, outputs_of, variables_of
from surrobench.simulators.function import Isolated
from surrobench.simulators.nearby import files_mentioned, files_under, script_text
from surrobench.simulators.schema import FileKeys, OutputKeys
from surrobench.simulators.solver import CallSolver
from surrobench.simulators.sources import Sources, depended_on, sources

# These change how calls are made or scored, but no output.
_NOT_DECISIVE = {
    "name",
    "keep",
    "max_parallel",
    "give_up_after",
    "optimum",
    "ideal",
    "nadir",
    "rules",
}
Built = tuple[Callable[..., Any], object, list[str]]  # the call, what identifies it, its scripts


def load_problem_file(path: Path, /, **options: Any) -> Problem:
    """The problem that a TOML file describes. `options` replace its top-level keys."""
    keys = validate(FileKeys, read_toml(Path(path)) | options, str(path))
    try:
        return _problem(Path(path).resolve(), keys)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _problem(path: Path, keys: FileKeys) -> Problem:
    name, here = keys.name or path.stem, path.parent
    variables = variables_of(keys)
    outputs, matches, listed = outputs_of(keys)
    simulated = [each for each in outputs if each.name not in matches]
    if not keys.command and (picked := [k for k, each in listed.items() if each.pattern]):
        raise InputError(f"output {picked[0]!r}: a pattern needs a 'command'")
    if keys.table:
        from surrobench.simulators.emulator import emulate

        problem = emulate(
            name, variables, simulated, here / keys.table, keys.surrogate, keys.failed_values
        )
        problem = replace(problem, outputs=tuple(outputs))
    elif keys.command or keys.function:
        depends = sources(depended_on(keys.depends, here))
        if keys.command:
            call, described, scripts = _command(keys, here, variables, listed, depends)
        else:
            call, described, scripts = _function(keys, here, variables, depends)
        identity = digest(described, depends.identity(here))
        solver = CallSolver(
            call,
            identity,
            outputs=simulated,
            folders=not keys.in_process,
            settings=keys.timeout,
            watched=partial(_watched, here, scripts),
            **keys.model_dump(
                include={"keep", "retries", "noisy", "max_parallel", "give_up_after"}
            ),
        )
        problem = Problem(
            name, tuple(variables), tuple(outputs), solver, noisy=keys.noisy, identity=identity
        )
    else:
        problem = Problem(name, tuple(variables), tuple(outputs), noisy=keys.noisy)
    decisive = keys.model_dump(exclude=_NOT_DECISIVE | {"command", "function", "depends", "table"})
    for section in ("variables", "objectives", "constraints", "outputs"):
        for entry in (each for each in decisive[section].values() if isinstance(each, dict)):
            entry.pop("description", None)
    identity = digest(problem.identity, decisive)
    return replace(
        problem, identity=identity, transient=keys.transient, derived=matches, rules=keys.rules,
        failed_values=tuple(keys.failed_values), **known_values(keys, outputs),
    )  # fmt: skip


def _command(
    keys: FileKeys,
    here: Path,
    variables: Sequence[Variable],
    listed: Mapping[str, OutputKeys],
    depends: Sources,
) -> Built:
    picks: dict[str, Pick] = {}
    for name, each in listed.items():
        try:
            picks |= (
                {name: Pick(each.pattern, each.file or LOG, each.match)} if each.pattern else {}
            )
        except InputError as error:
            raise InputError(f"output {name!r}: {error}") from None
    templates = {
        name: read_template(here / source.removeprefix("{here}/"))
        for name, source in keys.templates.items()
    }
    command = Command(keys.command or (), here, templates, picks, keys.stdin, keys.timeout, depends)
    command.check(variables)
    named = sources(command.files())
    # A data file that the command names may be one that it writes, so only scripts are guarded.
    scripts = {file: each for file, each in named.hashes.items() if file.suffix in SCRIPTS}
    guarded = Sources(depends.hashes | scripts)
    texts = [*command.argv, *(each.text for each in templates.values()), *map(script_text, scripts)]
    return replace(command, guarded=guarded), (command.description(), named.identity(here)), texts


def _function(keys: FileKeys, here: Path, variables: Sequence[Variable], depends: Sources) -> Built:
    where, _, attribute = (keys.function or "").removeprefix("{here}/").rpartition(":")
    if not where or not attribute:
        raise InputError(f"write function = 'file.py:name' or 'module:name', not {keys.function!r}")
    beside = here / (where if where.endswith(".py") else f"{where.replace('.', '/')}.py")
    is_file = where.endswith(".py") or beside.is_file()
    target = f"{beside if is_file else where}:{attribute}"
    with redirect_stdout(sys.stderr):  # standard output is for data
        function = load_object(target)
    try:
        inspect.signature(function).bind(**{each.name: None for each in variables})
    except TypeError as error:
        raise InputError(f"{keys.function} must take the variables by name: {error}") from None
    except ValueError:  # compiled code may have no signature
        pass
    own = sources([beside] if is_file else [])
    described = attribute, own.identity(here) if is_file else (where, object_digest(function))
    texts = list(map(script_text, own.hashes))
    if keys.in_process:
        return _ByName(function, target), described, texts
    guarded = Sources(depends.hashes | own.hashes)
    return Isolated(partial(load_object, target), keys.timeout, guarded), described, texts


@dataclass(frozen=True)
class _ByName:
    function: Callable[..., Any]
    target: str

    def __call__(self, design: Design) -> Any:
        return self.function(**design)

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.target,)


def _loaded(target: str) -> _ByName:
    return _ByName(load_object(target), target)


def _watched(here: Path, scripts: Sequence[str]) -> list[Path]:
    return [*files_under(here), *files_mentioned(scripts, here)]
