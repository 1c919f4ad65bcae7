"""Numbers as a reader wants them: few digits, but enough to tell them apart."""

import math

import numpy as np
import pandas as pd


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, with no exponent from 0.0001 to a million."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits <= abs(value) + 0.5 < 1e6:
        return f"{value:.0f}"
    if 0 < abs(value) < 1e-4 or abs(value) >= 1e6:
        mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
        return f"{float(mantissa):.{digits}g}e{int(exponent)}"
    return f"{value + 0.0:.{digits}g}"


def digits_for(values: np.ndarray, digits: int = 3) -> int:
    """More digits for values that share their leading ones."""
    finite = values[np.isfinite(values)]
    if not len(finite) or not (extent := np.ptp(finite)):
        return digits
    return digits + int(np.clip(np.log10(np.abs(finite).max() / extent), 0, 4))


def column(cells: pd.Series, digits: int = 3) -> list[str]:
    """A column as text. Numbers of a like size get the same decimals, so that they line up."""
    if not pd.api.types.is_float_dtype(cells):
        return [
            "–" if pd.isna(cell) else number(cell, digits) if isinstance(cell, float) else str(cell)
            for cell in cells
        ]
    values = cells.to_numpy(dtype=float, na_value=math.nan)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    digits = digits_for(values, digits)
    if not len(sizes) or not max(sizes.max() / 100, 1e-3) <= sizes.min() <= sizes.max() < 1e6:
        return [number(value, digits) for value in values]
    lead = max(sizes.min(), sizes.max() / 10)
    decimals = max(digits - 1 - math.floor(math.log10(lead)), 0) if (sizes % 1).any() else 0
    return [f"{v + 0.0:.{decimals}f}" if math.isfinite(v) else number(v) for v in values]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    return f"{number(100 * share, 2)} %"
