"""Regression trees as look-ups in arrays, all trees one level at a time.

ONNX's TreeEnsembleRegressor answers in single precision, which an output with a large offset
cannot afford.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto
from sklearn.ensemble import HistGradientBoostingRegressor

from surrobench.core.types import Array
from surrobench.onnx_export.graph import Tensor, indices, where
from surrobench.surrogates.trees import GradientBoosting, RandomForest


class Tree(NamedTuple):
    """An entry a node. A row goes `left` if its `feature` is at most the `threshold`."""

    is_leaf: Array
    feature: Array
    threshold: Array
    left: Array
    right: Array
    value: Array
    depth: int


def random_forest(model: RandomForest, X: Tensor) -> tuple[Any, Any]:
    trees = [_plain(each.tree_) for each in model.forest_.estimators_]
    each: Any = _leaf_values(trees, X)
    mean = each.sum() / len(trees)
    variance = np.square(each - mean).sum() / len(trees)
    return mean, variance + model._pure_error() / len(model.scatter_)


def gradient_boosting(model: GradientBoosting, X: Tensor) -> tuple[Any, None]:
    booster = model.booster_
    if isinstance(booster, HistGradientBoostingRegressor):
        trees = [_binned(each.nodes) for (each,) in booster._predictors]
        start, rate = booster._baseline_prediction, 1.0  # its leaves are already shrunk
    else:
        trees = [_plain(each.tree_) for (each,) in booster.estimators_]
        start, rate = booster.init_.constant_, booster.learning_rate
    return start + rate * _leaf_values(trees, X).sum(), None


def _plain(tree: Any) -> Tree:
    left, right, value = tree.children_left, tree.children_right, tree.value.ravel()
    return Tree(left < 0, tree.feature, tree.threshold, left, right, value, tree.max_depth)


def _binned(nodes: Array) -> Tree:
    feature, threshold, left, right, value = (
        nodes[k] for k in ("feature_idx", "num_threshold", "left", "right", "value")
    )
    return Tree(nodes["is_leaf"] > 0, feature, threshold, left, right, value, nodes["depth"].max())


def _leaf_values(trees: Sequence[Tree], X: Tensor) -> Tensor:
    """(rows, trees). A leaf is its own child, so a row that has reached one stays there."""
    sizes = [len(each.value) for each in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    is_leaf, feature, threshold, left, right, value = (
        np.concatenate([each[k] for each in trees]) for k in range(6)
    )
    own, offset = np.arange(len(value)), np.repeat(roots, sizes)
    graph = X.graph
    children = [graph.tensor(indices(np.where(is_leaf, own, k + offset))) for k in (left, right)]
    features, thresholds = map(graph.tensor, (indices(np.where(is_leaf, 0, feature)), threshold))
    # The trees were grown on inputs in single precision, and compare them with doubles.
    X = X.clip(0, 1).cast(TensorProto.FLOAT).cast(TensorProto.DOUBLE)
    node = X.filled(indices(roots))
    for _ in range(max(each.depth for each in trees)):
        tested = graph.apply("GatherElements", X, graph.apply("Gather", features, node), axis=1)
        goes_left = tested <= graph.apply("Gather", thresholds, node)
        node = where(goes_left, *(graph.apply("Gather", each, node) for each in children))
    return graph.apply("Gather", value, node)
