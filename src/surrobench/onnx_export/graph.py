"""Record numpy arithmetic as ONNX nodes, so that a surrogate's own formulas can be exported."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import NodeProto, TensorProto, helper, numpy_helper

from surrobench.core.types import Array

OPSET, IR_VERSION = 17, 8  # as of onnxruntime 1.13
_OPERATORS: dict[Any, str] = {
    np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div", np.negative: "Neg",
    np.sqrt: "Sqrt", np.exp: "Exp", np.log: "Log", np.abs: "Abs",
    np.minimum: "Min", np.maximum: "Max", np.rint: "Round", np.less: "Less",
    np.less_equal: "LessOrEqual", np.greater: "Greater", np.bitwise_and: "And",
    np.bitwise_or: "Or", np.invert: "Not",
}  # fmt: skip


@dataclass(eq=False)
class Graph:
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)

    def tensor(self, value: Any) -> "Tensor":
        """A constant. An array of int64 stays so, for indexing; any other number is a double."""
        if isinstance(value, Tensor):
            return value
        is_index = isinstance(value, np.ndarray) and value.dtype == np.int64
        array = np.asarray(value, dtype=np.int64 if is_index else float)
        self.constants.append(numpy_helper.from_array(array, f"/constant/{len(self.constants)}"))
        return Tensor(self, self.constants[-1].name)

    def apply(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> "Tensor":
        names = [self.tensor(each).name for each in inputs]
        name = name or f"/{kind}/{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return Tensor(self, name)


@dataclass(frozen=True, eq=False)
class Tensor(NDArrayOperatorsMixin):
    """A value of the graph, (rows, columns). It takes Python's operators and numpy's ufuncs."""

    graph: Graph
    name: str

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keys: Any) -> Any:
        if method != "__call__" or keys:
            return NotImplemented
        if ufunc is np.matmul:
            return self.graph.apply("MatMul", *inputs)
        if ufunc in _COMPOSED:
            return _COMPOSED[ufunc](*inputs)
        # onnxruntime's optimiser rounds a constant scalar to single precision when it merges it
        # into a product or drops it as 0 or 1. A column of them is no constant to it.
        operands = (self.filled(each) if _needs_double(each) else each for each in inputs)
        return self.graph.apply(_OPERATORS[ufunc], *operands)

    def columns(self, which: Any) -> "Tensor":
        return self.graph.apply("Gather", self, indices(which), axis=1)

    def sum(self) -> "Tensor":
        """Of each row, as one column."""
        return self.graph.apply("ReduceSum", self, indices([1]))

    def clip(self, low: Any, high: Any) -> Any:
        values: Any = self
        return np.minimum(np.maximum(values, low), high)

    def filled(self, values: Any) -> "Tensor":
        """The same `values` for each of this tensor's rows."""
        rows = self.graph.apply("Shape", self, end=1)
        shape = self.graph.apply("Concat", rows, indices([1]), axis=0)
        return self.graph.apply("Expand", values, shape)

    def cast(self, element_type: int) -> "Tensor":
        return self.graph.apply("Cast", self, to=element_type)


# ONNX has no log1p or expm1. Their loss of 1e-16 is far below any surrogate's error.
_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.log1p: lambda x: np.log(1 + x),
    np.expm1: lambda x: np.exp(x) - 1,
    np.square: lambda x: x * x,
    np.hypot: lambda a, b: np.sqrt(a * a + b * b),
}


def _needs_double(value: Any) -> bool:
    if isinstance(value, Tensor) or np.size(value) > 1:
        return False
    with np.errstate(over="ignore"):
        return bool(np.float64(value) != np.float32(value))


def indices(values: Any) -> Array:
    return np.asarray(values, dtype=np.int64)


def where(condition: Tensor, chosen: Any, otherwise: Any) -> Tensor:
    return condition.graph.apply("Where", condition, chosen, otherwise)


def side_by_side(parts: Sequence[Tensor]) -> Tensor:
    return parts[0].graph.apply("Concat", *parts, axis=1)


def nearest_distance(column: Any, values: Array) -> Tensor:
    """From each row's value to the nearest of `values`."""
    return column.graph.apply("ReduceMin", np.abs(column - values), axes=[1])


def squared_distances(A: Any, B: Array) -> Any:
    """Between the rows of A and of B. Expanding the square would lose digits to cancellation."""
    return reduce(operator.add, (np.square(A.columns([j]) - b) for j, b in enumerate(B.T)))


def products(factors: Tensor, terms: Array) -> Any:
    """A column for each row of `terms`, which lists the columns of `factors` to multiply."""
    return reduce(operator.mul, map(factors.columns, terms.T))
