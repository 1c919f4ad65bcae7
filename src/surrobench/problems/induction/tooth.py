"""Half a tooth of a spur gear: its mesh, its probes, and the matrices that never change."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from skfem import Basis, BilinearForm, ElementTriP1, FacetBasis, MeshTri
from skfem.models import laplace, mass, unit_load

from surrobench.core.types import Array

TEETH = 22
FACE_WIDTH = 0.010  # m
BORE = 0.015
ROOT = 0.0244
TIP = 0.030

# (i, j) of probes 1 to 14: i runs from the tooth's centre line to the root's, j into the depth.
_PROBES = (
    (0, 0), (0, 18), (0, 29), (0, 36), (8, 0), (8, 24), (15, 0), (15, 24),
    (22, 0), (22, 24), (30, 0), (30, 16), (30, 23), (30, 30),
)  # fmt: skip
PROBES = {f"T{k}": 31 * j + i for k, (i, j) in enumerate(_PROBES, 1)}  # nodes of the default mesh


@dataclass(frozen=True, eq=False)
class Tooth:
    """Linear triangles, numbered row by row from the surface, so that matrices are banded.

    A matrix is linear in its coefficient on each triangle: `stiffness @ k` holds the entries of
    ∫ k ∇φ·∇φ, and `mass @ m` those of ∫ m φ φ, on the diagonals `offsets`. Reshaped to
    (offsets, nodes), they lie in the column of their entry, as LAPACK and SciPy store them.
    """

    nodes: Array  # (nodes, 2), m
    triangles: Array  # (triangles, 3)
    area: Array  # of each triangle
    volume: Array  # a third of the area of each node's triangles
    length: Array  # half the length of the edges at each surface node; those nodes come first
    mean: csr_array  # nodal values -> each triangle's mean
    gradient: csr_array  # nodal values -> each triangle's x derivative, then each one's y
    offsets: Array  # row minus column
    stiffness: csr_array
    mass: csr_array


@cache
def tooth(across: int = 30, deep: int = 48, root: float = ROOT) -> Tooth:
    """A sector of `across` x `deep` cells, graded towards the skin; a round bar if root = TIP."""
    angle = np.linspace(0, np.pi / TEETH, across + 1)
    profile = (TIP + root) / 2 + (TIP - root) / 2 * np.tanh(np.cos(TEETH * angle)) / np.tanh(1)
    depth = np.expm1(np.linspace(0, 4, deep + 1))[:, None] / np.expm1(4)
    radius = profile - (profile - BORE) * depth
    points = np.array([radius * np.cos(angle), radius * np.sin(angle)]).reshape(2, -1)
    row = across + 1
    corner = np.arange(radius.size).reshape(radius.shape)[:-1, :-1].ravel()
    cells = np.hstack([corner + np.c_[[0, 1, row]], corner + np.c_[[1, row + 1, row]]])
    mesh = MeshTri(points, cells)
    basis = Basis(mesh, ElementTriP1())
    surface = FacetBasis(mesh, basis.elem, facets=np.flatnonzero((mesh.facets < row).all(axis=0)))

    n, m, corners = basis.N, mesh.nelements, basis.element_dofs
    each = np.arange(m)
    offsets = np.array([-row, -across, -1, 0, 1, across, row])

    def at_corners(weights: Array) -> csr_array:
        rows = np.arange(weights.size // 3).reshape(-1, 1, m)
        where = np.broadcast_arrays(rows, corners)
        return csr_array((weights.ravel(), [w.ravel() for w in where]), shape=(rows.size, n))

    def diagonals(form: BilinearForm) -> csr_array:
        local = form.elemental(basis).tolocal()  # (triangles, 3, 3), symmetric
        a, c = corners.T[:, :, None], corners.T[:, None, :]
        place = np.searchsorted(offsets, a - c) * n + c
        return csr_array((local.ravel(), (place.ravel(), each.repeat(9))), shape=(7 * n, m))

    slopes = np.stack([hat.grad[:, :, 0] for (hat,) in basis.basis], axis=1)
    return Tooth(
        nodes=points.T,
        triangles=corners.T,
        area=basis.dx.sum(axis=1),
        volume=unit_load.assemble(basis),
        length=unit_load.assemble(surface)[:row],
        mean=at_corners(np.full((1, 3, m), 1 / 3)),
        gradient=at_corners(slopes),
        offsets=offsets,
        stiffness=diagonals(laplace),
        mass=diagonals(mass),
    )
