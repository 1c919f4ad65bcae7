"""Any problem that pymoo knows by name."""

from typing import Any

import numpy as np
from pymoo.problems import get_problem

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    formula_problem,
    limits,
    numbered,
    objectives,
    span,
)

EQUALITY_TOLERANCE = 1e-4  # as in pymoo and the CEC competitions


def pymoo(
    problem: str = "mw3",  # as for pymoo's get_problem
    noise: NonNegative = 0.0,
    **options: Any,
) -> Problem:
    """A problem of pymoo. Further options, such as `n_var` and `n_obj`, are passed on to it.

    Inequalities are g1, g2, ... ≤ 0, and equalities h1, h2, ... within 0.0001 of 0. pymoo downloads
    many of its fronts, so none is used: several objectives are scored against the pooled runs.
    """
    source = _source(problem, options)
    variables = numbered(source.xl, source.xu)
    if source.vtype in (int, bool):
        variables = [Variable(v.name, v.low, v.high, type="integer") for v in variables]
    outputs = objectives(source.n_obj) + limits(source.n_ieq_constr)
    outputs += [
        Output(f"h{k}", low=-EQUALITY_TOLERANCE, high=EQUALITY_TOLERANCE)
        for k in range(1, source.n_eq_constr + 1)
    ]

    def f(X: Array) -> Array:
        with np.errstate(all="ignore"):  # what is not finite becomes a failed call
            return np.hstack(source.evaluate(X, return_values_of=["F", "G", "H"]))

    known: dict[str, Any] = {"noise": noise}
    if (optimum := _optimum(source)) is not None:
        width = span(f, variables, optimum)
        known |= {"optimum": optimum, "span": width if np.isfinite(width) else None}
    return formula_problem("pymoo", variables, outputs, f, **known)


def _source(name: str, options: dict[str, Any]) -> Any:
    if name.lower().startswith("bbob-"):
        raise InputError('for COCO, write { name = "bbob", function = 1, dimension = 5 }')
    if name.lower() == "modact":
        raise InputError("pymoo's 'modact' needs a library under the GPL, and is not offered")
    try:
        source = get_problem(name, **options)
    except Exception as error:  # pymoo raises no narrower kind
        raise InputError(f"pymoo cannot build {name!r}: {error}") from None
    if unused := sorted(set(options) & set(source.data)):  # where it keeps what it does not know
        raise InputError(f"pymoo's {name!r} has no option {unused[0]!r}")
    if not source.has_bounds():
        raise InputError(f"pymoo's {name!r} has no bounds")
    return source


def _optimum(source: Any) -> float | None:
    """pymoo's best value, if its own best design is feasible and gives it.

    With equalities there is none, since their tolerance allows better designs. For g18 pymoo has
    -0.86574, and -0.86603 can be reached.
    """
    kind = type(source)
    if source.n_eq_constr or kind.__name__ == "G18" or ".problems.single." not in kind.__module__:
        return None
    best, value = source.pareto_set(), source.pareto_front()
    if best is None or value is None or best.shape[1:] != (source.n_var,):
        return None
    F, G = source.evaluate(best[:1].astype(float), return_values_of=["F", "G"])
    agrees = np.isclose(F[0, 0], value[0, 0], rtol=1e-7, atol=1e-9) and (G <= 1e-7).all()
    return float(value[0, 0]) if agrees else None
