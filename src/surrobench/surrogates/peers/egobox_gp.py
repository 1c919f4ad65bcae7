"""egobox's Gaussian process."""

from typing import Any

from egobox import Gpx

from surrobench.core.types import Array
from surrobench.surrogates.peers.peer import PeerProcess, merge_repeats


class EgoboxGp(PeerProcess):
    """`Gpx` at its defaults: a constant trend and a Gaussian correlation."""

    def train(self, X: Array, y: Array) -> Any:
        return _Trained(*merge_repeats(X, y), self.random_state)


class _Trained:
    """A `Gpx` cannot be pickled or copied, so its seeded fit is repeated."""

    def __init__(self, X: Array, y: Array, seed: int) -> None:
        self.recipe = X, y, seed
        self.predict = Gpx.builder(seed=seed).fit(X, y).predict

    def __reduce__(self) -> tuple[Any, ...]:
        return _Trained, self.recipe
