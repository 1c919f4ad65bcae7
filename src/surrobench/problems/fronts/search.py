"""Regenerate the shipped fronts: `python -m surrobench.problems.fronts.search [NAME]...`.

Two runs of NSGA-II find the shape of a front, and SLSQP then pushes points of it as far as they
go. Where NSGA-II misses a narrow basin, SLSQP also starts from random designs. The result is the
best known, not proven optimal.
"""

import sys
from functools import lru_cache
from typing import Any

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem as PymooProblem
from pymoo.optimize import minimize as evolve
from scipy.optimize import minimize

from surrobench.core.errors import unknown
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Generator
from surrobench.problems import PROBLEMS
from surrobench.problems.fronts.shipped import FOLDER

AEROFOIL = "reversible-aerofoil"
# file name: problem, options, random starts, points to push in each round, points to keep
SHIPPED: dict[str, tuple[str, dict[str, Any], int, int, int]] = {
    **{f"{AEROFOIL}-{c}": (AEROFOIL, {"case": c}, 0, 30, 250) for c in "ACDE"},
    f"{AEROFOIL}-B": (AEROFOIL, {"case": "B"}, 120, 30, 250),
    **{name: (name, {}, 0, 400, 400) for name in ("welded-beam", "bnh", "osy", "tnk")},
    "compressor-cascade": ("compressor-cascade", {}, 0, 250, 250),
    "car-side-impact": ("car-side-impact", {}, 0, 800, 600),
}
STEP = 1e-6  # of finite differences, in the unit cube
TRADE = 1e-4  # of each objective is added to the others: a tiny gain does not offset a large loss


class Archive(PymooProblem):
    """A problem on the unit cube that remembers its feasible points."""

    def __init__(self, problem: Problem) -> None:
        sizes = problem.space.dimension, len(problem.objectives), len(problem.limits) + 1
        super().__init__(*sizes, xl=0.0, xu=1.0)
        self.problem = problem
        self.rows: list[Array] = []
        self.mix = np.eye(self.n_obj) + TRADE

    def _evaluate(self, X: Array, out: dict[str, Array]) -> None:
        F, G = self.problem.minimised(self.problem.simulate(self.problem.decode(X)).outputs)
        G = np.column_stack([G, np.isnan(F).any(axis=1) - 0.5])  # a failure is infeasible
        self.rows.append(np.hstack([X, F])[(G <= 0).all(axis=1)])
        out["F"], out["G"] = np.nan_to_num(F), np.nan_to_num(G)

    def front(self, count: int) -> tuple[Array, Array]:
        """X and F of at most `count` non-dominated points: the extremes, then the farthest."""
        rows = np.vstack(self.rows)
        F = rows[:, self.n_var :]
        scale = np.ptp(moocore.filter_dominated(F), axis=0)
        rows = rows[moocore.is_nondominated(F / scale @ self.mix)]
        self.rows = [rows]
        X, F = np.hsplit(rows, [self.n_var])
        scaled, distance = F / np.ptp(F, axis=0), np.full(len(F), np.inf)
        extremes = list(F.argmin(axis=0))
        chosen: list[int] = []
        while len(chosen) < count and distance.any():
            chosen.append(int(extremes.pop() if extremes else distance.argmax()))
            distance = np.minimum(distance, np.linalg.norm(scaled - scaled[chosen[-1]], axis=1))
        return X[chosen], F[chosen]


def push(archive: Archive, x: Array, f: Array, scale: Array, which: Array) -> None:
    """Minimise t over feasible designs, where F ≤ f + t·scale in the objectives `which`."""

    def margins(Z: Array) -> Array:
        F, G = archive.evaluate(Z[:, :-1])
        return np.hstack([(Z[:, -1:] - (F - f) / scale @ archive.mix)[:, which], -G - 1e-8])

    @lru_cache(maxsize=1)
    def value(*z: float) -> Array:
        return margins(np.array([z]))[0]

    def jacobian(z: Array) -> Array:
        steps = np.where(z > 0.5, -STEP, STEP)
        return (margins(z + np.diag(steps)) - value(*z)).T / steps

    minimize(
        lambda z: (z[-1], np.eye(len(z))[-1]),
        np.append(x, 0.0),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(x) + [(None, None)],
        constraints={"type": "ineq", "fun": lambda z: value(*z), "jac": jacobian},
        options={"maxiter": 20, "ftol": 1e-9},
    )


def blend(archive: Archive, count: int, rng: Generator) -> None:
    """Evaluate points on and around the lines between near neighbours on the front."""
    X, F = archive.front(count)
    scaled = F / np.ptp(F, axis=0)
    near = np.linalg.norm(scaled[:, None] - scaled, axis=2).argsort(axis=1)
    for rank in range(1, 9):
        jitter = rng.normal(0, 0.1, X.shape) * (rng.random(X.shape) < 0.05)
        share = rng.uniform(-0.5, 1, (len(X), 1))
        archive.evaluate(np.clip(X + share * (X[near[:, rank]] - X) + jitter, 0, 1))


def search(problem: Problem, starts: int, pushed: int, kept: int) -> tuple[Array, Array]:
    """X (unit cube) and F (minimised) of the best front found."""
    archive, rng = Archive(problem), np.random.default_rng(0)
    for seed in (1, 2):
        evolve(archive, NSGA2(pop_size=100), ("n_gen", 80), seed=seed)
    _, F = archive.front(pushed)
    for x in rng.random((starts, archive.n_var)):
        push(archive, x, rng.choice(F), np.ptp(F, axis=0), np.full(archive.n_obj, True))
    each = np.eye(archive.n_obj, dtype=bool)
    for _ in range(4):
        X, F = archive.front(pushed)
        scale = np.ptp(F, axis=0)
        for best, alone in zip(F.argmin(axis=0), each, strict=True):
            push(archive, X[best], F[best], scale, alone)
        for x, f in zip(X, F, strict=True):
            push(archive, x, f, scale, np.full(len(f), True))
        blend(archive, kept, rng)
    return archive.front(kept)


def regenerate(file_name: str) -> None:
    if file_name not in SHIPPED:
        sys.exit(str(unknown("front", file_name, SHIPPED)))
    name, options, *sizes = SHIPPED[file_name]
    problem = PROBLEMS.load(name)(**options)
    X, F = search(problem, *sizes)
    designs = problem.space.decode(X)
    table = np.column_stack([*designs.values(), F * problem.signs])[np.argsort(F[:, 0])]
    header = ",".join([*designs, *(each.name for each in problem.objectives)])
    np.savetxt(FOLDER / f"{file_name}.csv", table, "%.9g", ",", header=header, comments="")
    print(f"{file_name}: {len(table)} points", file=sys.stderr)


if __name__ == "__main__":
    for file_name in sys.argv[1:] or SHIPPED:
        regenerate(file_name)
