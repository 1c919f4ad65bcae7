"""Turn a strategy entry (a class, a function, a `propose` rule or an instance) into a callable."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from surrobench.core.errors import InputError, unknown
from surrobench.core.options import build, check_options, parameters
from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator
from surrobench.strategies import STRATEGIES
from surrobench.study.entry import Entry

Strategy = Callable[[Oracle, Generator], Any]
DEFAULT_SURROGATE = "gp"


def _is_rule(target: Any) -> bool:
    """Whether it is a rule of (models, history, rng), and not a whole strategy of (oracle, rng).

    A function declares that by its parameters, and a class by having `propose` and no `__call__`.
    """
    if inspect.isroutine(target) or isinstance(target, partial):
        needed = [name for name, p in parameters(target).items() if p.default is p.empty]
        return len(needed) >= 3 and needed[0] != "oracle" and "surrogate" not in needed
    cls = target if isinstance(target, type) else type(target)
    return hasattr(target, "propose") and not any("__call__" in vars(c) for c in cls.__mro__)


def own_surrogate(entry: Entry) -> Any | None:
    """The surrogate that a strategy uses when given none; None if it uses none at all."""
    target = entry.target(STRATEGIES)
    if _is_rule(target):
        return DEFAULT_SURROGATE
    if not _takes_options(target):
        return getattr(target, "surrogate", None)
    if (parameter := parameters(target).get("surrogate")) is None:
        return None
    unset = parameter.default is None or parameter.default is parameter.empty
    return DEFAULT_SURROGATE if unset else parameter.default


def _takes_options(target: Any) -> bool:
    return isinstance(target, type | partial) or inspect.isroutine(target)


def build_strategy(entry: Entry, surrogate: Any = None) -> Strategy:
    """A strategy for one run: it shares no state with any other."""
    with entry.named_in_errors():
        target, options = entry.target(STRATEGIES), entry.located(dict(entry.options))
        if surrogate is not None:
            options["surrogate"] = surrogate
        if _is_rule(target):
            return _in_loop(target, options)
        strategy: Strategy = _configure(target, options)
        try:
            inspect.signature(strategy).bind(None, None)
        except TypeError:
            raise InputError(
                "a strategy is a callable of (oracle, rng), or a rule of (models, history, rng)"
            ) from None
        return strategy


def _in_loop(target: Any, options: dict[str, Any]) -> Strategy:
    from surrobench.strategies.model_based.loop import Rule

    for_loop = {key: options.pop(key) for key in parameters(Rule) if key in options}
    rule = _configure(target, options)
    strategy: Strategy = build(Rule, for_loop | {"rule": getattr(rule, "propose", rule)})
    return strategy


def _configure(target: Any, options: dict[str, Any]) -> Any:
    if isinstance(target, type):
        return build(target, options)
    if _takes_options(target):
        bound = partial(target, **check_options(target, options))
        vars(bound).update(getattr(target, "__dict__", {}))  # such as `refuses`
        vars(bound).pop("__wrapped__", None)
        return bound
    try:
        fresh = copy.deepcopy(target)
    except TypeError:  # it holds something that cannot be copied, such as a connection
        fresh = copy.copy(target)
    if dataclasses.is_dataclass(fresh) and not isinstance(fresh, type):
        return dataclasses.replace(fresh, **check_options(type(fresh), options))
    for key, value in options.items():
        if not hasattr(fresh, key):
            raise unknown("option", key, getattr(fresh, "__dict__", ()))
        setattr(fresh, key, value)
    return fresh
