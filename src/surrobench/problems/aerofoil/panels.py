"""Inviscid flow round a closed section, by panels of linearly varying vortex strength."""

import numpy as np

from surrobench.core.types import Array


def panel_flow(nodes: Array, alpha: float) -> tuple[Array, float]:
    """The pressure coefficient at each panel's middle, and the lift coefficient.

    `nodes` are complex, on a unit chord, and run clockwise from the trailing edge back to it.
    `alpha` is in degrees. In the frame of a panel of length L, with Λ = log(s / (s − L)), unit
    strength at its end induces the conjugate velocity i(sΛ/L − 1)/2π at s, and unit strength all
    along it iΛ/2π. The strengths γ at the nodes stop the flow through every panel's middle, and
    γ₀ + γₙ = 0 (Kutta). The surface speed is γ.
    """
    edges = np.diff(nodes)
    length, count = np.abs(edges), len(edges)
    tangent = edges / length
    s = ((nodes[:-1] + edges / 2)[:, None] - nodes[:-1]) * tangent.conj()
    ratio = s / (s - length)
    log = np.log(np.abs(ratio)) + 1j * np.angle(ratio)  # several times quicker than a complex log
    np.fill_diagonal(log, -1j * np.pi)  # on its own panel, round-off would pick the branch
    turn = -tangent[:, None] * tangent.conj() / (2 * np.pi)  # to the normal of the panel felt at
    of_end = (turn * (s * log / length - 1)).real
    system = np.zeros((count + 1, count + 1))
    system[:-1, :-1] = (turn * log).real - of_end
    system[:-1, 1:] += of_end
    system[-1, [0, -1]] = 1
    inflow = (1j * tangent * np.exp(-1j * np.radians(alpha))).real
    strength = np.linalg.solve(system, np.append(-inflow, 0))
    speed = (strength[:-1] + strength[1:]) / 2
    return 1 - speed**2, float(2 * speed @ length)
