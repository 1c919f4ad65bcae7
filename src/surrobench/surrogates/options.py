"""Refuse a surrogate's impossible options, however they were set.

scikit-learn's convention is that a constructor and `set_params` accept anything, and `fit` checks.
"""

from collections.abc import Hashable
from functools import cache, lru_cache
from inspect import Parameter
from typing import Any

from surrobench.core.errors import InputError
from surrobench.core.options import check_options, parameters

_parameters = cache(parameters)


def check_parameters(estimator: Any) -> None:
    """Raise `InputError` unless each parameter has the type and range of its annotation."""
    kind: Any = type(estimator)
    for name, parameter in _parameters(kind).items():
        value = getattr(estimator, name, parameter.default)
        if not _is_plainly_legal(parameter, value):
            check = _check_once if isinstance(value, int | float | str) else _check
            check(kind, name, value)


def _is_plainly_legal(parameter: Parameter, value: Any) -> bool:
    """These are set on every refit, which a full check would slow down."""
    unchanged = value is parameter.default or parameter.name == "random_state"
    return unchanged or type(value) is parameter.annotation is bool


def _check(kind: Hashable, name: str, value: Any) -> None:
    read = check_options(kind, {name: value})[name]  # type: ignore[arg-type]
    # A study file's "3" or 3.0 is converted to 3, but an estimator keeps what it was given.
    text_for_number = isinstance(value, str) and not isinstance(read, str)
    if text_for_number or (isinstance(value, float) and isinstance(read, int)):
        raise InputError(f"option {name} = {value!r}: write {read!r}")


_check_once = lru_cache(maxsize=1000, typed=True)(_check)
