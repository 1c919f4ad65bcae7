"""The surrogate `ann`, but with initial weights that follow each run's seed.

A central composite design is the same for every seed, so all would otherwise share one network.
"""

import surrobench as sb


def seeded(hidden: int):
    return sb.surrogate("ann", hidden=hidden).set_params(random_state=None)
