"""Designs of experiments.

A design is a function of `(size, dimension, rng)` that returns points in the unit cube. One whose
size follows from the dimension takes `size` as a wish at most.
"""

from surrobench.core.registry import Registry

DESIGNS = Registry("design", __name__, {
    "lhs": ("space_filling:latin_hypercube", "Latin hypercube"),
    "monte-carlo": ("space_filling:monte_carlo", "Independent uniform points"),
})  # fmt: skip
