"""COCO's suites (Hansen et al. 2021), computed by its own library.

An instance is another shift, rotation and optimal value of the same function. COCO's objects do not
pickle, so a problem holds only its numbers, and each process opens what it needs.
"""

import re
from collections import Counter
from contextlib import chdir
from functools import lru_cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    Formula,
    formula_problem,
    numbered,
    objectives,
    problem_with_optimum,
)
from surrobench.problems.suites.extra import import_extra
from surrobench.problems.suites.groups import SUITES, check_member

# bbob-noisy has three functions in a row on each of these functions of bbob, one a noise model.
NOISY_BASES = (1, 8, 1, 8, 7, 10, 14, 17, 19, 21)

Key = tuple[str, int, int, int]  # suite, function, dimension, instance


def bbob(
    function: int = 1,  # 1 to 24
    dimension: int = 5,  # 2 to 40
    instance: int = 1,
    noise: NonNegative = 0.0,
) -> Problem:
    """One of COCO's 24 noiseless functions, on [-5, 5] in each variable."""
    key = _member("bbob", function, dimension, instance)
    optimum = _open(*key).best_value()
    return problem_with_optimum("bbob", _box(dimension), _objectives(key), optimum, noise=noise)


def bbob_noisy(
    function: int = 101,  # 101 to 130
    dimension: int = 5,  # 2, 3, 5, 10, 20 or 40
    instance: int = 1,
) -> Problem:
    """One of the 30 functions of COCO's noisy suite. Runs are scored without the noise.

    The noise is additive and normal, with a deviation of 0.01 up to function 106 and 1 beyond:
    that of COCO's Gaussian model at a regret of 1.
    """
    _member("bbob-noisy", function, dimension, instance)
    triple, severe = (function - 101) // 3, function > 106
    optimum = _open("bbob", NOISY_BASES[triple], dimension, instance).best_value()
    offset = 1000 * (1 if severe else 0.01) + 1.01e-8

    def f(X: Array) -> Array:
        # COCO offers no noise-free value. But the third function of each triple adds a known
        # constant to it, and only one answer in five or fewer is an outlier.
        cauchy = _open("bbob-noisy", 103 + 3 * triple, dimension, instance)
        return np.maximum([_usual_answer(cauchy, x) - offset for x in X], optimum)

    note = "The noise is additive and normal, so results are not comparable with COCO's archive."
    noise = 1.0 if severe else 0.01
    return problem_with_optimum(
        "bbob-noisy", _box(dimension), f, optimum, noise=noise, notes=(note,)
    )


def bbob_biobj(
    function: int = 1,  # 1 to 55
    dimension: int = 5,  # 2, 3, 5, 10, 20 or 40
    instance: int = 1,
    noise: NonNegative = 0.0,
) -> Problem:
    """One of COCO's 55 pairs of bbob functions, with its ideal and nadir points.

    The box is [-5, 5], which holds the optimum of each objective. COCO allows [-100, 100], since a
    small part of some Pareto sets lies just outside.
    """
    key = _member("bbob-biobj", function, dimension, instance)
    parts = re.findall(r"bbob_f(\d+)_i(\d+)", _open(*key).name)
    ideal = [_open("bbob", int(number), dimension, int(i)).best_value() for number, i in parts]
    f, nadir = _objectives(key), _open(*key).largest_fvalues_of_interest.tolist()
    return formula_problem(
        "bbob-biobj", _box(dimension), objectives(2), f, ideal=ideal, nadir=nadir, noise=noise
    )


def bbob_constrained(
    function: int = 1,  # 1 to 54
    dimension: int = 5,  # 2, 3, 5, 10, 20 or 40
    instance: int = 1,
    noise: NonNegative = 0.0,
) -> Problem:
    """One of nine objectives under 1, 3, 9 or more constraints g1, g2, ... ≤ 0.

    One call gives the objective and all constraints. COCO's feasible starting point is not given.
    """
    key = _member("bbob-constrained", function, dimension, instance)

    def f(X: Array) -> Array:
        source = _open(*key)
        return np.array([[source(x), *source.constraint(x)] for x in X])

    count, optimum = _open(*key).number_of_constraints, _best_value(_open(*key))
    return problem_with_optimum("bbob-constrained", _box(dimension), f, optimum, count, noise=noise)


def bbob_mixint(
    function: int = 1,  # 1 to 24
    dimension: int = 5,  # 5, 10, 20, 40, 80 or 160
    instance: int = 1,
    noise: NonNegative = 0.0,
) -> Problem:
    """A bbob function of integers with 2, 4, 8 and 16 values and of reals, a fifth each."""
    key = _member("bbob-mixint", function, dimension, instance)
    source = _open(*key)
    variables = numbered(source.lower_bounds, source.upper_bounds)
    for j, each in enumerate(variables[: source.number_of_integer_variables]):
        variables[j] = Variable(each.name, each.low, each.high, type="integer")
    optimum = _best_value(source)
    return problem_with_optimum("bbob-mixint", variables, _objectives(key), optimum, noise=noise)


def _member(suite: str, function: int, dimension: int, instance: int) -> Key:
    check_member(suite, function, dimension, instance)
    return suite, function, dimension, instance


def _box(dimension: int) -> list[Variable]:
    return numbered([-5] * dimension, [5] * dimension)


def _objectives(key: Key) -> Formula:
    return lambda X: np.array([_open(*key)(x) for x in X])


@lru_cache(maxsize=64)
def _open(suite: str, function: int, dimension: int, instance: int) -> Any:
    cocoex = import_extra("cocoex")
    if suite == "bbob":  # which alone can be had at any dimension
        return cocoex.BareProblem(suite, function, dimension, instance)
    index = function - min(SUITES[suite].groups) + 1
    level = cocoex.log_level("error")
    try:
        options = f"dimensions: {dimension} function_indices: {index}"
        return cocoex.Suite(suite, f"instances: {instance}", options).get_problem(0)
    finally:
        cocoex.log_level(level)


def _best_value(source: Any) -> float:
    """COCO gives the best design only as a file in the working directory."""
    with TemporaryDirectory() as folder, chdir(folder):
        source._best_parameter("print")
        return float(source(np.loadtxt("._bbob_problem_best_parameter.txt")))


def _usual_answer(source: Any, x: Array) -> float:
    """The first answer to be given three times."""
    answers: Counter[float] = Counter()
    while True:
        answers[answer := float(source(x))] += 1
        if answers[answer] == 3:
            return answer
