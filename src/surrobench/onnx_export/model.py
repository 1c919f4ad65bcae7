"""The whole model: one input `X`, three outputs for each surrogate, and the metadata."""

import json
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper

from surrobench.core.definition import Definition, Output
from surrobench.core.errors import InputError
from surrobench.core.space import Variable
from surrobench.onnx_export import inputs
from surrobench.onnx_export.graph import (
    IR_VERSION,
    OPSET,
    Graph,
    Tensor,
    indices,
    nearest_distance,
    where,
)
from surrobench.onnx_export.surrogates import EXPORTABLE, can_export, convert
from surrobench.surrogates.validation import (
    SAME_LEVEL,
    Conformal,
    Validated,
    ValidatedField,
    interval_names,
)

PRODUCER, INPUT = "surrobench", "X"
MAX_BYTES = 2_000_000_000  # protobuf's limit is 2 GiB


@dataclass(frozen=True, eq=False)
class Exported:
    output: Output
    validated: Validated | ValidatedField
    facts: Mapping[str, Any]  # for the metadata


def require_exportable(surrogates: Mapping[str, Any], outputs: Sequence[str]) -> None:
    """Refuse these surrogates, by label, or these names of outputs, if a model cannot hold them."""
    for label, model in surrogates.items():
        if not can_export(model):
            raise InputError(f"the surrogate {label!r} cannot be exported; these can: {EXPORTABLE}")
    names = [INPUT, *(name for each in outputs for name in interval_names(each))]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"the exported model would use the name {name!r} twice; rename it")


def build_model(
    problem: Definition, variables: Sequence[Variable], exported: Sequence[Exported]
) -> ModelProto:
    """`variables` are the columns of `X`."""
    graph, outputs = Graph(), []
    X, legal = inputs.features(Tensor(graph, INPUT), variables, problem.space)
    for each in exported:
        mean, std = convert(each.validated.model, X)
        half, shape = _half_widths(each.validated, X, std), each.output.shape
        ends = mean, mean - half, mean + half
        for name, values in zip(interval_names(each.output.name), ends, strict=True):
            graph.apply("Reshape", where(legal, values, math.nan), indices([-1, *shape]), name=name)
            outputs.append(_doubles(name, shape))
    needed = _needed(graph, [each.name for each in outputs])
    constants = [each for each in graph.constants if each.name in needed]
    if (size := sum(len(each.raw_data) for each in constants)) > MAX_BYTES:
        raise InputError(
            f"the model would take {size / 1e9:.1f} GB, and ONNX holds 2; export fewer outputs at "
            "a time, or lower --max-points"
        )
    nodes = [each for each in graph.nodes if each.output[0] in needed]
    model = helper.make_model(
        helper.make_graph(
            nodes, "surrogate", [_doubles(INPUT, [len(variables)])], outputs, constants
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name=PRODUCER,
        producer_version=version(PRODUCER),
    )
    metadata = {
        "inputs": list(map(inputs.described, variables)),
        "outputs": [
            {"name": o.name, "unit": inputs.unit_of(o.name, o.unit), **each.facts}
            for each in exported
            for o in [each.output]
        ],
    }
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return model


def _half_widths(validated: Validated | ValidatedField, X: Any, std: Any) -> Any:
    """As `Validated.predict`."""

    def of(interval: Conformal) -> Any:
        return X.filled(interval.factor) if interval.least is None else interval.half_widths(std)

    if isinstance(validated, ValidatedField):
        return of(validated.interval)
    widths: list[Any] = []
    for trial in validated.trials:
        between = [
            nearest_distance(np.rint(X.columns([j]) / SAME_LEVEL), validated.levels(j)) > 0
            for j in validated.axes_of(trial)
        ]
        half = of(trial.interval)
        widths.append(where(reduce(operator.or_, between), half, 0) if between else half)
    return reduce(np.maximum, widths)


def _needed(graph: Graph, outputs: Sequence[str]) -> set[str]:
    """The values that the outputs depend on. An interval of fixed width needs no deviation."""
    needed = set(outputs)
    for node in reversed(graph.nodes):
        if node.output[0] in needed:
            needed.update(node.input)
    return needed


def _doubles(name: str, shape: Sequence[int]) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", *shape])
