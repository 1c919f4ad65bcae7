"""A program as a simulator: write its input, run it in a folder of its own, read its output."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.space import Variable
from surrobench.core.types import Design
from surrobench.processes.program import CallFailed, failure_of, run_program
from surrobench.simulators.deck import Pick, fill, placeholders, refuse_misspelt
from surrobench.simulators.sources import Sources, named_in

INPUT, OUTPUT = "input.json", "output.json"
SCRIPTS = (".py", ".sh", ".jl", ".R", ".m", ".pl")


@dataclass(frozen=True)
class Template:
    """A file to fill in. Every byte outside its placeholders stays as it is."""

    text: str
    executable: bool


def read_template(file: Path) -> Template:
    try:
        return Template(
            file.read_bytes().decode(errors="surrogateescape"), os.access(file, os.X_OK)
        )
    except OSError as error:
        raise InputError(f"template {file}: {error.strerror}") from None


@dataclass(frozen=True)
class Command:
    """`templates` are named by their file in the call's folder, and `picks` by their output."""

    argv: Sequence[str]
    here: Path
    templates: Mapping[str, Template]
    picks: Mapping[str, Pick]
    stdin: str | None
    timeout: float | None
    guarded: Sources

    def __call__(self, design: Design, folder: Path) -> dict[str, Any]:
        self.guarded.check()
        values = {**design, **self._paths(folder)}
        (folder / INPUT).write_text(json.dumps(design))
        for name, template in self.templates.items():
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(fill(template.text, values).encode(errors="surrogateescape"))
            if template.executable:
                file.chmod(0o755)
        argv = [fill(each, values) for each in self.argv]
        status = run_program(
            argv, folder, self.timeout, folder / self.stdin if self.stdin else None
        )
        if status != 0:
            raise failure_of(status, self.timeout, folder)
        answer = _read_json(folder / OUTPUT) if not self.picks or (folder / OUTPUT).exists() else {}
        if answer.get("failure"):
            return answer
        return answer | {name: pick.read(name, folder) for name, pick in self.picks.items()}

    def _paths(self, folder: Path) -> dict[str, str]:
        paths = {"here": self.here, "input": folder / INPUT, "output": folder / OUTPUT}
        return {name: str(path) for name, path in paths.items()} | {"python": sys.executable}

    def _texts(self) -> dict[str, str]:
        return {"command": "\n".join(self.argv)} | {
            f"template {name}": each.text for name, each in self.templates.items()
        }

    def files(self) -> Iterator[Path]:
        """The files that the command and the templates name."""
        for text in self._texts().values():
            yield from named_in(text, self.here)
        for each in self.argv:
            if each.startswith("/") and os.path.isfile(each) and not each.endswith(".log"):  # noqa: PTH113
                yield Path(each)

    def description(self) -> tuple[Any, ...]:
        """All but those files that decides the answers, wherever the problem file lies."""
        argv = [each.replace(f"{self.here}/", "{here}/") for each in self.argv]
        templates = sorted((name, each.text) for name, each in self.templates.items())
        picks = sorted(
            (name, each.pattern, each.file, *[each.match] * (each.match != "last"))
            for name, each in self.picks.items()
        )
        return argv, templates, picks, self.stdin

    def check(self, variables: Sequence[Variable]) -> None:
        """Refuse a command that could not work, or that would ignore a variable."""
        paths = self._paths(Path())
        sample = {each.name: each.decode(np.zeros(1)).tolist()[0] for each in variables}
        if clash := sorted(paths.keys() & sample.keys()):
            raise InputError(f"{{{clash[0]}}} is a path in a command; rename the variable")
        used: set[str] = set()
        for where, text in self._texts().items():
            try:
                refuse_misspelt(text, [*sample, *paths])
                fill(text, sample | paths)
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            used |= placeholders(text)
        if self.stdin and self.stdin not in (INPUT, *self.templates):
            raise InputError(f"stdin is one of {', '.join([INPUT, *self.templates])}")
        unused = [v.name for v in variables if v.levels > 1 and v.name not in used]
        by_placeholder = self.templates or used & sample.keys()
        if unused and by_placeholder and "input" not in used and self.stdin != INPUT:
            raise InputError(
                f"the variable {unused[0]!r} never reaches the solver: "
                f"put {{{unused[0]}}} or {{input}} in the command or a template"
            )
        for i, each in enumerate(self.argv):
            script = each.endswith(SCRIPTS) or (i == 0 and "/" in each)
            relative = not each.startswith("/") and os.path.normpath(each) not in self.templates
            if script and relative and os.path.isfile(self.here / each):  # noqa: PTH113
                raise InputError(
                    f"each call runs in a folder of its own: write '{{here}}/{each}' for {each!r}"
                )


def _read_json(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise CallFailed("no output: the program wrote nothing to {output}")
    try:
        answer = json.loads(file.read_bytes())
    except ValueError as error:
        raise CallFailed(f"unreadable output: not JSON ({error})") from None
    if not isinstance(answer, dict):
        raise CallFailed(f"unreadable output: {answer!r:.60} is not a JSON object")
    return answer
