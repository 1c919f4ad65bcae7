"""Errors that are the user's to mend: told in a line or two, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the key or cell, and the fix."""


class SimulatorError(InputError):
    """The simulator has never answered, so going on would only waste the budget."""


class Interrupted(SimulatorError):
    """The solver or the cluster has stopped working. The same command goes on later: exit 1."""


class Unsuitable(ValueError):
    """A model cannot take these data (too few points, or too many): a skip, not a crash."""


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one."""
    names = {str(each).casefold(): str(each) for each in known}
    close = get_close_matches(str(name).casefold(), names, n=1)
    if close:
        return InputError(f"unknown {what} {name!r}; did you mean {names[close[0]]!r}?")
    return InputError(f"unknown {what} {name!r}; known: {', '.join(names.values()) or 'none'}")
