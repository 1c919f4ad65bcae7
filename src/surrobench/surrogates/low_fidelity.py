"""Call the user's cheap model on a surrogate's inputs."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError, Unsuitable, unknown
from surrobench.core.types import Array


def designs_of(problem: Definition, X: Array) -> dict[str, Array]:
    """Every variable's values, from the features that a study shows its surrogates."""
    space, conditions = problem.space, problem.conditions
    U, end = X[:, : space.dimension].copy(), space.dimension
    for j, each in enumerate(space.variables):
        if each.choices:
            levels = (np.arange(each.levels) + 0.5) / each.levels
            corners = each.features(levels)
            start, end = end, end + corners.shape[1] - 1
            U[:, j] = levels[cdist(X[:, [j, *range(start, end)]], corners).argmin(axis=1)]
    if X.shape[1] - end not in (0, conditions.dimension):
        raise Unsuitable(f"its {X.shape[1]} inputs are not the variables of {problem.name}")
    if space.dimension < end < X.shape[1]:  # their columns could be in either order
        raise Unsuitable("it cannot take named choices while operating conditions vary")
    return problem.decode(U, X[:, end:] if X.shape[1] > end else None)


def answers(model: Any, X: Array, problem: Definition | None, batched: bool) -> dict[str, Array]:
    """Each output of a function or a fitted estimator, by name; "" names a lone one."""
    if problem is None:
        answer = getattr(model, "predict", model)(X)
    elif hasattr(model, "predict"):
        import pandas as pd

        frame = pd.DataFrame(designs_of(problem, X))
        if hasattr(model, "feature_names_in_"):
            answer = model.predict(frame[model.feature_names_in_])
        else:
            answer = model.predict(frame[[v.name for v in problem.space.variables]].to_numpy())
    else:
        answer = _by_name(model, designs_of(problem, X), batched)
    outputs = _named(answer)
    if problem and "" not in outputs:
        known = [each.name for each in problem.outputs]
        if not any(name in outputs for name in known):
            raise InputError(f"the low-fidelity model returns none of {', '.join(known)}")
        outputs = {name: outputs[name] for name in known if name in outputs}
    columns = {name: np.asarray(values, dtype=float).ravel() for name, values in outputs.items()}
    if any(len(values) != len(X) for values in columns.values()):
        raise InputError("the low-fidelity model must return one number a design and output")
    return columns


def _by_name(function: Callable[..., Any], designs: dict[str, Array], batched: bool) -> Any:
    """Call it with the variables that it names: as arrays, or one design at a time."""
    rows = len(next(iter(designs.values())))
    wanted = inspect.signature(function).parameters
    for name, each in wanted.items():
        if each.default is each.empty and each.kind != each.VAR_KEYWORD and name not in designs:
            raise InputError(f"the low-fidelity model: {unknown('variable', name, designs)}")
    if not any(each.kind == each.VAR_KEYWORD for each in wanted.values()):
        designs = {name: values for name, values in designs.items() if name in wanted}
    if batched:
        return function(**designs)
    lists = {name: values.tolist() for name, values in designs.items()}
    each_row = [_named(function(**{k: v[i] for k, v in lists.items()})) for i in range(rows)]
    return {name: [row[name] for row in each_row] for name in each_row[0]}


def _named(answer: Any) -> Mapping[str, Any]:
    return answer if hasattr(answer, "keys") else {"": answer}
