"""Branin's function behind a simulator that fails."""

from dataclasses import replace

import numpy as np

import surrobench as sb

REGIONS = {  # each a fifth of the unit square
    "right": lambda u, v: u > 0.8,  # hides one of the three minima
    "bottom": lambda u, v: v < 0.2,  # hides two, and the best answers near them lie on its edge
    "disc": lambda u, v: (u - 0.54) ** 2 + (v - 0.26) ** 2 < 0.2 / np.pi,  # hides one
}


def branin(region: str = "", stray: int = 0) -> sb.Problem:
    """NaN within `region`, and at the call numbered `stray`, wherever that is.

    It counts its calls, so each run needs its own.
    """
    plain, calls = sb.problem("branin"), 0

    def function(designs):
        nonlocal calls
        f = plain.function(designs)["f"]
        fails = calls + np.arange(1, len(f) + 1) == stray
        calls += len(f)
        if region:
            fails |= REGIONS[region]((designs["x1"] + 5) / 15, designs["x2"] / 15)
        return {"f": np.where(fails, np.nan, f)}

    return replace(plain, function=function)
