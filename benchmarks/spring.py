"""A constrained problem that is in no catalogue, so that nothing was tuned on it."""

import numpy as np

import surrobench as sb
from surrobench.problems.formula import formula_problem, span


def spring() -> sb.Problem:
    """The lightest coil spring within limits on deflection, shear, surge and size (Arora 1989)."""
    variables = [sb.Variable("wire", 0.05, 2), sb.Variable("coil", 0.25, 1.3)]
    variables.append(sb.Variable("turns", 2, 15))
    limits = [sb.Output(name, high=0.0) for name in ("deflection", "shear", "surge", "size")]

    def f(X):
        d, D, N = X.T
        with np.errstate(divide="ignore"):
            shear = (4 * D**2 - d * D) / (12566 * (D * d**3 - d**4)) + 1 / (5108 * d**2)
        g = 1 - D**3 * N / (71785 * d**4), shear - 1, 1 - 140.45 * d / (D**2 * N), (d + D) / 1.5 - 1
        return np.column_stack([(N + 2) * D * d**2, *g])

    least, outputs = 0.01266523, [sb.Output("weight", "min"), *limits]
    return formula_problem(
        "spring", variables, outputs, f, optimum=least, span=span(f, variables, least)
    )
