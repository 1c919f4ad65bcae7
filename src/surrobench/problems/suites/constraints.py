"""Constraints as the outside suites state them."""

from surrobench.core.definition import Output


def limits(count: int) -> list[Output]:
    """g1, g2, ..., each met when at most 0."""
    return [Output(f"g{k}", high=0.0) for k in range(1, count + 1)]
