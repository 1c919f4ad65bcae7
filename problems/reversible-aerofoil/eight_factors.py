"""The aerofoil with its two conditions set free, so that a design spans all eight factors."""

from dataclasses import replace

import surrobench as sb


def aerofoil():
    problem = sb.problem("reversible-aerofoil")
    variables = tuple(replace(each, held=None) for each in problem.variables)
    return replace(problem, name="eight-factors", variables=variables, front=None)
