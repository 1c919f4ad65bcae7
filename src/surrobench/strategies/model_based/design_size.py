"""The default size of the initial design, for our model-based strategies and their peers alike."""

from surrobench.core.archive import Archive


def small_design(oracle: Archive) -> int:
    """Few points, as a call that a model has chosen tells more than one of a fixed design."""
    return min(max(oracle.dimension + 2, 6), max(oracle.budget // 2, 2))
