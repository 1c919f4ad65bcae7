"""Arguments that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from surrobench.core.errors import InputError

ProblemName = Annotated[
    str, typer.Argument(metavar="PROBLEM", help="A built-in problem, or a problem file.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="OPTION=VALUE", help="An option of the problem; may be repeated."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(help="How many runs or solver calls at once. [default: all cores]", metavar="N"),
]
Seed = Annotated[
    int, typer.Option(metavar="K", help="The same seed gives the same random numbers.")
]
Strategy = Annotated[
    str | None, typer.Option(metavar="S", help="How to choose designs. [default: auto]")
]
Surrogate = Annotated[
    str | None,
    typer.Option(metavar="M", help="The model that it fits. [default: the strategy's own]"),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The results folder. [default: results/<name>]")
]
FailedValues = Annotated[
    list[float] | None,
    typer.Option(metavar="V", help="Outputs equal to V are failed runs. May be repeated."),
]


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
