"""Where and when the values of an array output lie."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.types import Array


@dataclass(frozen=True, eq=False)
class Layout:
    """Where and when the values of an array output lie.

    An array is (instants, places), (instants,) or (places,). Places are probes or nodes.

    Parameters
    ----------
    instants : Increasing shares of the run's duration, up to 1.
    probes : The name of each place, where there is no mesh.
    nodes : The coordinates of a mesh's nodes, (places, 2).
    triangles : Its node numbers, (triangles, 3).
    end_of : The name of the output whose last instant this one repeats.
    """

    instants: Array | None = None
    probes: tuple[str, ...] = ()
    nodes: Array | None = None
    triangles: Array | None = None
    end_of: str | None = None

    def __post_init__(self) -> None:
        for name, columns in (("instants", ()), ("nodes", (2,)), ("triangles", (3,))):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, values := np.asarray(given))
                if not values.ndim or values.shape[1:] != columns:
                    wanted = f"rows of {columns[0]} numbers" if columns else "a list of numbers"
                    raise InputError(f"{name} must be {wanted}, not of shape {values.shape}")
