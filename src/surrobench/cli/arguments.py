"""Arguments that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from surrobench.core.errors import InputError

ProblemName = Annotated[str, typer.Argument(metavar="PROBLEM", help="A name, or a problem file.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="OPTION=VALUE", help="An option of the problem; may be repeated."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(help="Processes, and solver calls in flight. [default: all cores]", metavar="N"),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder.")]


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    """OPTION=VALUE pairs. A value is read as TOML, or else taken as text."""
    options = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write OPTION=VALUE")
        try:
            options[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            options[key.strip()] = value
    return options
