"""Refusals that the structured designs share."""

from surrobench.core.errors import InputError

MAX_POINTS = 100_000


def check_size(design: str, points: int, dimension: int) -> None:
    if points > MAX_POINTS:
        count = f"{points:,}" if points < 10**15 else "over 10^15"
        raise InputError(
            f"design {design!r} in {dimension} variables has {count} points, and the limit is "
            f"{MAX_POINTS:,}; use 'lhs' or 'sobol'"
        )


def check_dimension(design: str, dimension: int, least: int = 1, most: int = 200) -> None:
    if not least <= dimension <= most:
        limit = f"needs at least {least}" if dimension < least else f"takes at most {most}"
        raise InputError(f"design {design!r} {limit} variables, not {dimension}; use 'lhs'")
