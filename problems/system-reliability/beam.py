"""A cantilever 100 in long, pushed sideways and down at its tip. Units are inches and pounds."""

import numpy as np

from surrobench.analysis.reliability import complementary_intersection

LENGTH, AREA, MOST_DEFLECTION = 100.0, 9.0, 2.2535
# The same draws for every design, so that two designs differ by more than luck.
Z = np.random.default_rng(0).standard_normal((4, 200_000))
DRAWS = {
    "side_load": 500 + 100 * Z[0],
    "down_load": 1000 + 100 * Z[1],
    "strength": 40e3 + 2e3 * Z[2],
    "modulus": 29e6 + 1.45e6 * Z[3],
}


def respond(width, depth, side_load, down_load, strength, modulus):
    """The stress at the root as a share of the strength, and the deflection of the tip."""
    stress = 6 * LENGTH * (side_load / width + down_load / depth) / (width * depth)
    bending = np.hypot(side_load / width**2, down_load / depth**2)
    deflection = 4 * LENGTH**3 * bending / (modulus * width * depth)
    return {"stress_ratio": stress / strength, "deflection": deflection}


def probabilities(aspect):
    """Of each failure mode and of either, for a section of fixed area with depth / width given."""
    response = respond((AREA / aspect) ** 0.5, (AREA * aspect) ** 0.5, **DRAWS)
    fails = np.array([response["stress_ratio"] > 1, response["deflection"] > MOST_DEFLECTION])
    return {
        "p_yield": fails[0].mean(),
        "p_deflection": fails[1].mean(),
        "p_system": complementary_intersection(fails),
    }
