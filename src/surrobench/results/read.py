"""Open a results folder as the `Results` of its kind of study."""

import gc
from collections.abc import Callable

from surrobench.results import accuracy
from surrobench.results.base import Results
from surrobench.results.optimisation import frames
from surrobench.storage.folder import Stored

_READERS: dict[str, Callable[[Stored], Results]] = {
    "optimisation": frames.read,
    "accuracy": accuracy.read,
}


def read_results(stored: Stored) -> Results:
    collecting = gc.isenabled()
    gc.disable()  # journals are many small lists and no cycles; searching them adds half the time
    try:
        return _READERS[stored.manifest.kind](stored)
    finally:
        if collecting:
            gc.enable()
