"""Local searches that only compare values."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from surrobench.core.history import Outcome
from surrobench.core.types import Array, Generator
from surrobench.strategies.classical.method import Classical
from surrobench.strategies.classical.target import Target
from surrobench.strategies.evolution import level_widths

FIRST_STEP, LAST_STEP = 0.25, 1e-6  # shares of a variable's range


@dataclass(frozen=True, kw_only=True)
class NelderMead(Classical):
    """The simplex search, with Gao and Han's coefficients above two dimensions."""

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        x = start.X[0]
        steps = np.maximum(FIRST_STEP, level_widths(target.space))
        simplex = np.vstack([x, x + np.diag(np.where(x < 0.5, steps, -steps))])
        options = {"initial_simplex": simplex, "xatol": LAST_STEP, "fatol": np.inf}
        options |= {"adaptive": len(x) > 2, "maxfev": np.inf, "maxiter": np.inf}
        minimize(target.value, x, method="Nelder-Mead", bounds=[(0, 1)] * len(x), options=options)


@dataclass(frozen=True, kw_only=True)
class HookeJeeves(Classical):
    """Probes each axis in turn, repeats a move that paid, and halves the step when none does.

    Not pymoo's `PatternSearch`, whose order of axes no seed fixes.
    """

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        base, f_base, step = start.X[0], target.numbers(start)[0], FIRST_STEP
        while step > LAST_STEP:
            steps = np.maximum(step, level_widths(target.space))
            x, f = _probe(target, base, f_base, steps)
            if f >= f_base:
                step /= 2
            # Round-off can turn a probe back to the base into a tiny gain, and so without end.
            while f < f_base and np.abs(x - base).max() > LAST_STEP / 2:
                base, f_base, leap = x, f, (2 * x - base).clip(0, 1)
                x, f = _probe(target, leap, target.value(leap), steps)
            if f < f_base:
                base, f_base = x, f


def _probe(target: Target, x: Array, f: float, steps: Array) -> tuple[Array, float]:
    for move in np.diag(steps):
        for y in ((x + move).clip(0, 1), (x - move).clip(0, 1)):
            if (value := target.value(y)) < f:
                x, f = y, value
                break
    return x, f
