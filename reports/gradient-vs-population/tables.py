"""Who finds the global minimum, and at what cost."""

from overview import hits


def blocks(studies):
    yield hits(studies["study"], 0.01)
