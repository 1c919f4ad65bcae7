"""Sequential linear programming."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from surrobench.strategies.classical.smooth import GradientMethod, Smooth

VIOLATION_WEIGHT = 1e4  # it counts where the move limits leave no feasible point


@dataclass(frozen=True, kw_only=True)
class Slp(GradientMethod):
    """Steps to the minimum of the linearised problem within move limits.

    A coordinate's limit halves when it turns back, and all do when a step fails.
    """

    takes_constraints = True

    def descend(self, smooth: Smooth) -> None:
        x = smooth.x0
        limits, last = np.full(len(x), 0.2), np.zeros(len(x))
        while True:
            g, (df, dG) = smooth.values(x)[1], smooth.slopes(x)
            room = np.column_stack([np.maximum(-x, -limits), np.minimum(1 - x, limits)])
            room[(df == 0) & ~dG.any(axis=0)] = 0
            solution = linprog(
                np.append(df, np.full(len(g), VIOLATION_WEIGHT)),
                A_ub=np.hstack([dG, -np.eye(len(g))]),
                b_ub=-g,
                bounds=[*room, *[(0, None)] * len(g)],
            )
            if (
                not solution.success
                or np.abs(move := solution.x[: len(x)]).max() < smooth.step / 10
            ):
                return
            if smooth.outcome(y := (x + move).clip(0, 1)).failed[0]:
                limits /= 2
                continue
            limits = np.where(move * last < 0, limits / 2, np.minimum(1.2 * limits, 0.2))
            x, last = y, move
