"""Where an analysis gets its outputs: from the simulator, and from surrogates fitted to it."""

import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.problem import Problem, Solver
from surrobench.core.types import Array, Columns
from surrobench.designs.space_filling import latin_hypercube
from surrobench.metrics.prediction import r_squared
from surrobench.study.entry import Entry, build_surrogate, parse_entries, refuse_twins
from surrobench.study.runner import count_jobs
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.held_out import held_out

SIMULATOR = "simulator"
MAX_SIZE = 100_000
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Region:
    """What an analysis studies: some `outputs` of a problem, over a unit cube of designs."""

    problem: Problem
    outputs: Sequence[str]
    dimension: int
    decode: Callable[[Array], Columns]  # points -> every variable
    features: Callable[[Array], Array] = lambda U: U  # points -> what a model sees


@dataclass(frozen=True, eq=False)
class Source:
    """`answer` maps points to (points, outputs), NaN where a call failed."""

    name: str
    answer: Callable[[Array], Array]
    calls: int  # of the simulator, that it costs
    r2: Array  # of each output, by cross-validation; NaN for the simulator


@dataclass(frozen=True, kw_only=True)
class Sources:
    """The options that every analysis takes.

    Each of `surrogates` (as in a study) is fitted to the same Latin hypercube of `size` calls.
    `simulator=False` analyses only those. A solver's calls are kept in the folder `out`, and
    `jobs` of them run at a time. `dry_run` stops once the number of calls has been told.
    """

    surrogates: Any = ()
    size: int | None = None  # by default 20 a variable, and at least 100
    simulator: bool = True
    seed: int = 0
    out: str | os.PathLike[str] | None = None
    jobs: int | None = None
    dry_run: bool = False
    quiet: bool = False

    def __post_init__(self) -> None:
        check_count("seed", self.seed, 0, 2**31)
        count_jobs(self.jobs)
        if not self.entries and not self.simulator:
            raise InputError("without the simulator, name at least one surrogate")
        if self.size is not None:
            check_count("size", self.size, FOLDS, MAX_SIZE)
            if not self.entries:
                raise InputError("size is for training a surrogate: name one, or give samples")
        refuse_twins("source", [SIMULATOR, *(each.label for each in self.entries)])

    @property
    def entries(self) -> list[Entry]:
        listed = self.surrogates if isinstance(self.surrogates, list | tuple) else [self.surrogates]
        return parse_entries("surrogate", listed, Path())

    def tell(self, message: str) -> None:
        if not self.quiet:
            print(message, file=sys.stderr)

    @contextmanager
    def opened(self, region: Region, calls: int) -> Iterator[list[Source]]:
        """Tell the cost, then fit. `calls` is what the analysis asks of each source."""
        size = (self.size or max(100, 20 * region.dimension)) if self.entries else 0
        for entry in self.entries:
            _check_size(entry, size, region)
        direct = calls if self.simulator else 0
        parts = f": {direct:,} for the analysis and {size:,} to train on" if size else ""
        self.tell(f"{direct + size:,} simulator calls{parts}.")
        if self.dry_run:
            yield []
            return
        if self.out:  # before any call is paid for, in case it cannot be made
            Path(self.out).mkdir(parents=True, exist_ok=True)
        for note in region.problem.notes:
            self.tell(note)
        failures: Counter[str] = Counter()
        with ExitStack() as stack:
            problem = region.problem
            if isinstance(problem.function, Solver):
                folder = self.out or stack.enter_context(TemporaryDirectory())
                problem = problem.within(Path(folder), count_jobs(self.jobs))

            def simulate(U: Array) -> Array:
                simulated = problem.simulate(region.decode(U))
                failures.update(filter(None, simulated.failure))
                return np.column_stack([simulated.outputs[name] for name in region.outputs])

            own = Source(SIMULATOR, simulate, calls, np.full(len(region.outputs), math.nan))
            try:
                yield [own] * self.simulator + (self._fit(region, simulate, size) if size else [])
            finally:
                if failures:
                    reasons = "; ".join(f"{why} ({n:,})" for why, n in failures.most_common(3))
                    self.tell(f"{failures.total():,} calls failed, most often with: {reasons}")

    def _fit(self, region: Region, simulate: Callable[[Array], Array], size: int) -> list[Source]:
        rng = np.random.default_rng([self.seed, 1])
        U = latin_hypercube(size, region.dimension, rng)
        Y = simulate(U)
        good = ~np.isnan(Y).any(axis=1)
        if good.sum() < FOLDS:
            raise InputError(f"only {good.sum()} of {size} training calls succeeded")
        if not good.all():
            self.tell(
                f"The surrogates learn from {good.sum():,} of {size:,} calls. They answer also "
                "where the simulator fails, and those answers are guesses."
            )
        noisy = [each.name for each in region.problem.objectives]
        Y = Y + rng.normal(0, region.problem.noise, Y.shape) * np.isin(region.outputs, noisy)
        X, Y, sources = region.features(U[good]), Y[good], []
        for entry in self.entries:
            try:
                models = [build_surrogate(entry).fit(X, y) for y in Y.T]
            except Unsuitable as error:
                raise InputError(f"surrogate {entry.label!r}: {error}") from None
            r2 = np.array([_cross_validated(entry, X, y) for y in Y.T])
            sources.append(Source(entry.label, partial(_predict, region, models), size, r2))
            worst = min(r2[~np.isnan(r2)], default=None)
            fit = "" if worst is None else f" (lowest cross-validated R²: {worst:.3f})"
            self.tell(f"{entry.label}: its intervals leave out the model's own error{fit}.")
        return sources


def check_count(name: str, value: Any, least: int, most: int) -> None:
    if not (isinstance(value, int | np.integer) and least <= value <= most):
        raise InputError(f"{name} = {value!r}: give a whole number from {least:,} to {most:,}")


def _check_size(entry: Entry, size: int, region: Region) -> None:
    model = build_surrogate(entry)
    columns = region.features(np.zeros((1, region.dimension))).shape[1]
    if size < (least := capabilities(model).min_points(columns)):
        raise InputError(f"surrogate {entry.label!r} needs a size of at least {least}, not {size}")
    if size > (most := capabilities(model).max_points or size):
        raise InputError(f"surrogate {entry.label!r} takes a size of at most {most}, not {size}")


def _cross_validated(entry: Entry, X: Array, y: Array) -> float:
    """R² on held-out points; NaN if a fold leaves too few to fit."""
    try:
        return float(r_squared(y, y - held_out(build_surrogate(entry), X, y, tuning_folds(X))[0]))
    except Unsuitable:
        return math.nan


def _predict(region: Region, models: Sequence[Any], U: Array) -> Array:
    X = region.features(U)
    return np.column_stack([each.predict(X) for each in models])
