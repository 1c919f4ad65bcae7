"""Eddy currents and heat conduction in a plane section, coupled once a time step.

The axial magnetic field obeys -∇·(ρ∇H) + iωμH = 0, with H = 1 on the surface. Its Joule heat
ρ|∇H|²/2, rescaled to the absorbed power, is the source q in d ∂h/∂t = ∇·(k∇T) + q. Properties are
taken at each triangle's mean temperature at the start of the step.
"""

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import zgbsv
from scipy.sparse import dia_array

from surrobench.core.types import Array
from surrobench.problems.induction import steel
from surrobench.problems.induction.tooth import FACE_WIDTH, TEETH, Tooth

STEPS = 200
TOLERANCE = 1e-4  # K


def heat(tooth: Tooth, frequency: float, power: float, time: float, steps: int = STEPS) -> Array:
    """Nodal temperatures, (steps + 1, nodes), as the whole gear absorbs `power`. SI units, °C."""
    T = np.full((steps + 1, len(tooth.nodes)), steel.AMBIENT)
    to_nodes = tooth.mean.T.tocsr()
    surface = slice(len(tooth.length))
    for n in range(steps):
        mean = tooth.mean @ T[n]
        _, joule = eddy_currents(tooth, frequency, mean)
        source = to_nodes @ joule * (power / (2 * TEETH * FACE_WIDTH) / joule.sum())
        source[surface] -= tooth.length * steel.surface_loss(T[n, surface])
        guess = 3 * (T[n] - T[n - 1]) + T[n - 2] if n > 1 else T[n]
        T[n + 1] = _conduct(tooth, steel.conductivity(mean), source, T[n], guess, time / steps)
    return T


def eddy_currents(tooth: Tooth, frequency: float, T: Array) -> tuple[Array, Array]:
    """H at the nodes, and the Joule heat of each triangle, whose temperatures are `T`."""
    rho = steel.resistivity(T)
    omega_mu = 2 * np.pi * frequency * steel.permeability(T)
    diagonals = (tooth.stiffness @ rho + 1j * (tooth.mass @ omega_mu)).reshape(7, -1)
    width = len(tooth.length)
    # Solve for H - 1, which is 0 on the surface. The matrix is symmetric: columns sum as rows do.
    load = -diagonals[:, width:].sum(axis=0)
    band = np.zeros((3 * width + 1, len(load)), dtype=complex, order="F")
    band[2 * width + tooth.offsets] = diagonals[:, width:]
    H = np.ones(len(tooth.nodes), dtype=complex)
    H[width:] += zgbsv(width, width, band, load, overwrite_ab=True)[2]
    squares = (tooth.gradient @ H.real) ** 2 + (tooth.gradient @ H.imag) ** 2
    return H, rho * tooth.area * squares.reshape(2, -1).sum(axis=0) / 2


def _conduct(tooth: Tooth, k: Array, source: Array, before: Array, T: Array, dt: float) -> Array:
    """One lumped backward-Euler step of the enthalpy, by Newton's method from the guess `T`.

    The Jacobian is factorised again only while the temperatures still move by a kelvin.
    """
    diagonals = (tooth.stiffness @ k).reshape(7, -1)
    K = dia_array((diagonals, -tooth.offsets), shape=(len(T), len(T)))
    rate = steel.DENSITY * tooth.volume / dt
    known = source + rate * steel.enthalpy(before)
    moved = np.inf
    for _ in range(50):
        if moved > 1:
            band = np.zeros((tooth.offsets[-1] + 1, len(T)), order="F")
            band[tooth.offsets[3:]] = diagonals[3:]
            band[0] += rate * steel.heat_capacity(T)
            factor = cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False)
        residual = known - rate * steel.enthalpy(T) - K @ T
        change = cho_solve_banded((factor, True), residual, check_finite=False)
        T = T + change
        if (moved := np.abs(change).max()) <= TOLERANCE:
            return T
    raise ArithmeticError("the heat equation did not converge")
