"""Import a library of the extra `suites`."""

from importlib import import_module
from types import ModuleType

from surrobench.core.errors import InputError


def import_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"it needs the extra 'suites': run pip install \".[suites]\" in the surrobench folder "
            f"({error})"
        ) from error
