"""Strategies on Branin's function behind a simulator that fails: python benchmarks/failing.py"""

from dataclasses import replace

import numpy as np
from rivals_figures import show

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.strategies import STRATEGIES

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


def measured(strategy, region):
    """Medians of 20 runs of 40 calls. One call fails wherever it is: the 4th, ... or the 23rd."""
    lost, regret = [], []
    for seed in range(20):
        problem = branin(region, stray=4 + seed)
        oracle = Oracle(problem, 40, seed)
        STRATEGIES.load(strategy)()(oracle, np.random.default_rng([seed, 1]))
        history = oracle.history
        lost.append(100 * history.failed[history.round > 0].mean())
        regret.append(np.nanmin(history.F) - problem.optimum)
    return {
        f"`{strategy}`: calls lost, %": f"{np.median(lost):.0f} (at most {max(lost):.0f})",
        f"`{strategy}`: regret": f"{np.median(regret):.0e}",
    }


if __name__ == "__main__":
    show(
        [
            {"failing region": region or "none"} | measured("auto", region) | measured("ei", region)
            for region in ["", *REGIONS]
        ]
    )
