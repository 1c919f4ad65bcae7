"""Move points that break a rule to legal ones close by, all at once and with no random numbers."""

import numpy as np

from surrobench.core.rules.cube import RuledCube
from surrobench.core.types import Array

INSIDE = 1e-10  # of the size of its terms: how far within an inequality the steps aim
LONGEST_STEP = 0.5
ROUNDS, NEWTON_STEPS = 3, 10
HALVINGS = 20
CHUNK = 2**21  # numbers in one array of slopes


def project(cube: RuledCube, U: Array) -> Array:
    """Points near `U` that are legal, if a local search finds any.

    Discrete variables first move as reals do. They are then rounded, the reals adjust, and what is
    still broken is mended a level at a time.
    """
    dimension = U.shape[1]
    rows = max(CHUNK // (2 * dimension + len(cube.rules)) ** 2, 1)
    if len(U) > rows:
        return np.vstack([project(cube, U[i : i + rows]) for i in range(0, len(U), rows)])
    U = cube.space.snap(_newton(cube, U.clip(cube.low, cube.high), np.ones(dimension, dtype=bool)))
    if cube.real.all():
        return U
    todo = np.arange(len(U))
    for _ in range(dimension + 2):
        todo = todo[~cube.obeys(U[todo])]
        if len(todo) and cube.real.any():
            U[todo] = _newton(cube, U[todo], cube.real, rounds=1)
            todo = todo[~cube.obeys(U[todo])]
        if not len(todo):
            break
        before, U[todo] = U[todo], _best_neighbours(cube, U[todo])
        todo = todo[(U[todo] != before).any(axis=1)]
    return U


def approach(cube: RuledCube, U: Array, legal: Array) -> Array:
    """Bisect the line to each point from the nearest `legal` one. The result is always legal."""
    from scipy.spatial.distance import cdist  # a finished study needs no scipy

    start = legal[cdist(U, legal).argmin(axis=1)]
    found, reached = start.copy(), np.zeros((len(U), 1))
    for share in 0.5 ** np.arange(1, HALVINGS + 1):
        trial = cube.space.snap(cube.completed(start + (reached + share) * (U - start)))
        good = cube.obeys(trial)
        found[good], reached[good] = trial[good], reached[good] + share
    return found


def _newton(cube: RuledCube, U: Array, movable: Array, rounds: int = ROUNDS) -> Array:
    """Shortest steps to where the active rules, linearised, just hold.

    Within a round, a rule that was broken stays active and a coordinate that met a bound stays on
    it. For fractions that sum to 1 this gives the exact nearest point (Michelot 1986).
    """
    U, todo = U.copy(), np.arange(len(U))
    for _ in range(rounds):
        active, free = np.tile(cube.equal, (len(U), 1)), np.tile(movable, (len(U), 1))
        for _ in range(NEWTON_STEPS):
            broken = ~cube.holds(U[todo], relaxed=True)
            active[todo] |= broken
            if not len(todo := todo[broken.any(axis=1)]):
                return U
            excess, size, slopes = cube.linearised(U[todo])
            slopes = slopes * free[todo, None] * active[todo, :, None]
            norms = np.linalg.norm(slopes, axis=2, keepdims=True)
            norms[norms == 0] = np.inf
            with np.errstate(all="ignore"):
                gaps = (excess + INSIDE * size * ~cube.equal)[..., None] / norms
            gaps = np.nan_to_num(gaps).clip(-1e6, 1e6) + 1e-14 * ~cube.equal[:, None]
            normals = slopes / norms
            gram = normals @ normals.transpose(0, 2, 1) + 1e-9 * np.eye(len(cube.rules))
            step = (np.linalg.solve(gram, gaps) * normals).sum(axis=1)
            step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
            moved = U[todo] - step
            U[todo] = moved.clip(cube.low, cube.high)
            free[todo] &= U[todo] == moved
    return U


def _best_neighbours(cube: RuledCube, U: Array) -> Array:
    """Each point, or the one a level away in one variable that is least far from the rules."""
    options = [U]
    for j in np.flatnonzero(~cube.real):
        for sign in (-1, 1):
            options.append(U.copy())
            options[-1][:, j] = cube.space.variables[j].neighbour(U[:, j], sign)
    points = np.stack(options, axis=1)
    flat, shape = points.reshape(-1, U.shape[1]), (*points.shape[:2], len(cube.rules))
    norms = np.linalg.norm(cube.linearised(U)[2], axis=2)[:, None]
    gaps = np.abs(cube.excess(flat)[0].reshape(shape)) / np.where(norms > 0, norms, 1)
    gaps = np.where(cube.holds(flat).reshape(shape), 0, np.nan_to_num(gaps, nan=np.inf) + 1e-12)
    return points[np.arange(len(U)), gaps.clip(max=1e100).sum(axis=2).argmin(axis=1)]
