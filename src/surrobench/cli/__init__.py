"""The command line. Each command parses its arguments, calls one function and prints.

Commands import what they need inside their bodies, so that `--help` and `list` stay quick.
"""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from surrobench.core.errors import InputError, Interrupted

COMMANDS = {
    "run": "run:run",
    "optimise": "optimise:optimise",
    "init": "init:init",
    "list": "catalogue:list_names",
    "show": "catalogue:show",
    "evaluate": "evaluate:evaluate",
    "fit": "fit:fit",
    "suggest": "suggest:suggest",
    "score": "score:score",
    "report": "run:report",
    "baseline": "gate:baseline",
    "check": "gate:check",
    "sensitivity": "analyses:sensitivity",
    "reliability": "analyses:reliability",
}

app = typer.Typer(
    help="Compare surrogate models and optimisation strategies for costly simulators.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"surrobench {import_module('surrobench').__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


for _name, _path in COMMANDS.items():
    _module, _function = _path.split(":")
    app.command(_name)(getattr(import_module(f"{__name__}.{_module}"), _function))


def main() -> None:
    gc.set_threshold(50_000)  # by default, collecting takes a tenth of a report's time
    if isinstance(sys.stdout, io.TextIOWrapper):  # CSV is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="surrobench")
    except (InputError, OSError) as error:
        print(f"surrobench: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Interrupted) else 2)
