"""From the input `X`, in the user's units, to the features that the surrogates were fitted to."""

import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from surrobench.core.space import Space, Variable
from surrobench.core.types import Array
from surrobench.onnx_export.graph import Tensor, side_by_side

_UNIT_IN_NAME = re.compile(r"\[([^][]+)\]$|\s\(([^()]+)\)$")  # depth [mm], or depth (mm)


def features(X: Tensor, inputs: Sequence[Variable], space: Space) -> tuple[Any, Any]:
    """As `Space.features`, and which rows have them: all inputs finite, and choices known."""
    first, further, legal = [], [], []
    for j, each in enumerate(inputs):
        values: Any = X.columns([j])
        if each.choices:
            matches = (np.abs(values - codes(each)) <= 0).cast(TensorProto.DOUBLE)
            legal.append(matches.sum() > 0)
        else:
            legal.append((values > (0 if each.scale == "log" else -np.inf)) & (values < np.inf))
        if each not in space.variables:
            continue
        if each.choices:
            corners = each.features(each.encode(np.array(each.choices, dtype=object)))
            first.append(matches @ corners[:, :1])
            further += [matches @ corners[:, 1:]] if corners.shape[1] > 1 else []
        else:
            first.append(_coordinate(each, values))
    return side_by_side(first + further), reduce(operator.and_, legal)


def _coordinate(variable: Variable, values: Any) -> Any:
    """As `Variable.features`, which does not round to a step."""
    if variable.type == "integer" and not variable.step:
        values = np.rint(values.clip(variable.low, variable.high))
    start, end = variable._ends
    return ((np.log(values) if variable.scale == "log" else values) - start) / (end - start)


def codes(variable: Variable) -> Array:
    """What stands for each choice in `X`: its own number if all are numbers, else its position."""
    with suppress(ValueError):
        numbers = np.array(list(map(float, variable.choices)))
        if np.isfinite(numbers).all() and len(set(numbers)) == len(numbers):
            return numbers
    return np.arange(float(len(variable.choices)))


def unit_of(name: str, declared: str) -> str:
    found = _UNIT_IN_NAME.search(name)
    return declared or (found[1] or found[2] if found else "")


def described(variable: Variable) -> dict[str, Any]:
    """An input's entry in the metadata."""
    facts: dict[str, Any] = {"name": variable.name, "unit": unit_of(variable.name, variable.unit)}
    if variable.choices:
        return facts | {"choices": list(variable.choices), "codes": codes(variable).tolist()}
    return facts | {"low": variable.low, "high": variable.high}
