"""COCO's suites as lists: their functions, groups and sizes. Nothing heavy is imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

from surrobench.core.errors import InputError, unknown


@dataclass(frozen=True)
class Suite:
    groups: Mapping[int, str]  # the group of each function
    dimensions: Sequence[int]
    instances: Sequence[int] = range(1, 1001)


def _runs(first: int, *groups: tuple[str, int]) -> dict[int, str]:
    """Consecutive numbers from `first`, so many to each group."""
    return dict(enumerate((name for name, count in groups for _ in range(count)), first))


_BBOB = _runs(
    1,
    ("separable", 5),
    ("moderate", 4),
    ("ill-conditioned", 5),
    ("multimodal", 5),
    ("weakly structured", 5),
)
_PAIRS = combinations_with_replacement((1, 2, 6, 8, 13, 14, 15, 17, 20, 21), 2)
_SIZES = (2, 3, 5, 10, 20, 40)
SUITES = {
    "bbob": Suite(_BBOB, range(2, 41)),
    "bbob-noisy": Suite(
        _runs(101, ("moderate noise", 6), ("severe noise", 15), ("severe noise, multimodal", 9)),
        _SIZES,
    ),
    "bbob-biobj": Suite(
        {k: f"{_BBOB[a]} + {_BBOB[b]}" for k, (a, b) in enumerate(_PAIRS, 1)},
        _SIZES,
        range(1, 16),  # COCO has fixed no more; further ones depend on what else is asked for
    ),
    "bbob-constrained": Suite(
        _runs(1, ("separable", 18), ("ill-conditioned", 24), ("multimodal", 12)), _SIZES
    ),
    "bbob-mixint": Suite(_BBOB, (5, 10, 20, 40, 80, 160)),
}


def check_member(suite: str, function: Any, dimension: Any, instance: Any) -> None:
    """Refuse what is not in the suite, which COCO would replace by something else, or exit on."""
    allowed: dict[str, tuple[Any, Sequence[int]]] = {
        "function": (function, list(SUITES[suite].groups)),
        "dimension": (dimension, SUITES[suite].dimensions),
        "instance": (instance, SUITES[suite].instances),
    }
    for option, (value, legal) in allowed.items():
        if type(value) is not int or value not in legal:
            listed = f"{legal[0]} to {legal[-1]}" if len(legal) > 6 else ", ".join(map(str, legal))
            raise InputError(f"{suite} has no {option} {value!r}; it has {listed}")


def expand_suite(written: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The problem entries that one line of a study stands for, labelled as "bbob-f10-d5-i1".

    `written` has `suite` and `dimension`, and may have `functions` (by default all) and
    `instances` (by default 1). Each of the three is a number or a list, under its singular or
    plural key. A `label` replaces the suite's name in the labels. Other keys go to every problem.
    """
    options = dict(written)
    name = options.pop("suite")
    if not isinstance(name, str) or name not in SUITES:
        raise unknown("suite", name, SUITES)
    if "name" in options:
        raise InputError(f"suite {name!r}: write 'suite' or 'name', not both")

    def listed(key: str, default: Sequence[int]) -> list[Any]:
        given = [options.pop(each) for each in (key, f"{key}s") if each in options]
        if len(given) > 1:
            raise InputError(f"suite {name!r}: write {key!r} or '{key}s', not both")
        values = given[0] if given else default
        values = list(values) if isinstance(values, list | tuple | range) else [values]
        if not values:
            raise InputError(f"suite {name!r} needs a {key}, such as {key} = 5")
        return values

    dimensions, instances = listed("dimension", []), listed("instance", [1])
    functions, stem = listed("function", list(SUITES[name].groups)), options.pop("label", name)
    entries = []
    for dimension in dimensions:
        for function in functions:
            for instance in instances:
                check_member(name, function, dimension, instance)
                entries.append(
                    {"name": name, "label": f"{stem}-f{function}-d{dimension}-i{instance}"}
                    | {"function": function, "dimension": dimension, "instance": instance}
                    | options
                )
    return entries


def function_group(name: Any, options: Mapping[str, Any]) -> str | None:
    """COCO's group for the problem with this name and these options; None outside its suites."""
    if not isinstance(name, str) or name not in SUITES:
        return None
    groups = SUITES[name].groups
    return groups.get(options.get("function", min(groups)))
