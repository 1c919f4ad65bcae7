"""Where and when the values of an array output lie."""

from dataclasses import dataclass

from surrobench.core.types import Array


@dataclass(frozen=True, eq=False)
class Layout:
    """An array is (instants, places), (instants,) or (places,). Places are probes or nodes."""

    instants: Array | None = None  # increasing shares of the run's duration, up to 1
    probes: tuple[str, ...] = ()
    nodes: Array | None = None  # (places, 2)
    triangles: Array | None = None  # (triangles, 3) node numbers
    end_of: str | None = None  # the output whose last instant this one repeats
