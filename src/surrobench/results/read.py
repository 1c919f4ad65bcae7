"""Open a results folder as the `Results` of its kind of study."""

import gc
from collections.abc import Callable
from dataclasses import replace

from surrobench.results import accuracy
from surrobench.results.base import Results
from surrobench.results.optimisation import frames
from surrobench.storage.folder import UNFINISHED, Stored


def _design(stored: Stored) -> Results:
    from surrobench.results import design  # which imports the Gaussian process

    return design.read(stored)


_READERS: dict[str, Callable[[Stored], Results]] = {
    "optimisation": frames.read,
    "accuracy": accuracy.read,
    "design": _design,
}


def read_results(stored: Stored) -> Results:
    collecting = gc.isenabled()
    gc.disable()  # journals are many small lists and no cycles; searching them adds half the time
    try:
        results = _READERS[stored.manifest.kind](stored)
    finally:
        if collecting:
            gc.enable()
    runs = results.runs
    cut_off = (runs["status"] == "skipped") & (runs["reason"] == UNFINISHED)
    return replace(results, unfinished=int(cut_off.sum())) if cut_off.any() else results
