"""egobox's efficient global optimiser."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from egobox import Egor, ExitStatus, XSpec, XType

from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Generator
from surrobench.strategies.peers.peer import Axes, Peer

TOLERANCE = 1e-4  # Egor takes a constraint below this as met; added, its idea of feasible is ours


@dataclass(frozen=True, kw_only=True)
class Egobox(Peer):
    """`Egor`. A failed call is NaN, which it drops.

    If it stops early it is started again, after a random design if it had nothing new to propose.
    Names are given to it as integers: egobox 1.0 panics on an ENUM with an initial design.
    It has no setting for noise: its model always interpolates.
    """

    requires: ClassVar[dict[str, str]] = {"egobox": "1.0"}

    several_objectives = False

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        axes = Axes(oracle.space)
        specs = [
            XSpec(XType.INT, [0, k - 1]) if k else XSpec(XType.FLOAT, [0, 1])
            for k, _ in axes.kinds()
        ]
        raised: list[BaseException] = []

        def simulate(values: Array) -> Array:
            try:
                outcome = oracle.evaluate(axes.to_unit(values))
            except BaseException as error:  # Egor would swallow it
                raised.append(error)
                raise
            return np.hstack([outcome.F, outcome.G + TOLERANCE])

        self.answered(oracle, rng)
        while before := oracle.remaining:
            history = oracle.history.at_case()
            known = ~history.failed
            egor = Egor(
                specs,
                n_cstr=oracle.n_constraints,
                x_doe=np.array(axes.from_unit(history.X[known]), dtype=float),
                y_doe=np.hstack([history.F, history.G + TOLERANCE])[known],
                seed=int(rng.integers(2**31)),
            )
            with _own_signals():
                result = egor.minimize(simulate, max_iters=before, stop_on_error=True)
            if raised:
                raise raised[0]
            if result.status.exit == ExitStatus.INTERRUPT:
                raise KeyboardInterrupt
            if oracle.remaining == before:
                oracle.evaluate(oracle.space.sample(1, rng))


@contextmanager
def _own_signals() -> Iterator[None]:
    """Take back the signals that Egor's first run traps for the rest of the process."""
    try:
        yield
    finally:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            with suppress(AttributeError, TypeError, ValueError):  # no such signal, or not ours
                number = getattr(signal, name)
                signal.signal(number, signal.getsignal(number))
