"""Where an analysis gets its outputs: from the simulator, and from surrogates fitted to it."""

import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.space import Space
from surrobench.core.types import Array, Columns, Generator
from surrobench.designs.space_filling import latin_hypercube
from surrobench.simulators.emulator import MOST_FAR, Emulator
from surrobench.simulators.kept import kept_calls
from surrobench.study.entry import Entry, build_surrogate, parse_entries, refuse_repeated_labels
from surrobench.study.runner import count_jobs
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.validation import Validated, validate

SIMULATOR, EMULATOR = "simulator", "emulator"
MAX_SIZE = 100_000
MIN_SIZE = 5
TYPICAL = 2000  # points on which a question is compared with a model's data


@dataclass(frozen=True, eq=False)
class Region:
    """What an analysis studies: some `outputs` of a problem, over a unit cube of designs."""

    problem: Problem
    outputs: Sequence[str]
    decode: Callable[[Array], Columns]  # points -> every variable
    space: Space  # whose features a surrogate sees
    typical: Array  # points as the analysis draws them

    def features(self, U: Array) -> Array:
        """A surrogate's inputs. Discrete variables are rounded, as they are for the simulator."""
        return self.space.features(np.where(self.space.continuous, U, self.space.snap(U)))

    def obeys(self, U: Array) -> Array:
        """Which points obey the problem's rules. No source is asked about the others."""
        if not self.problem.rules:
            return np.ones(len(U), dtype=bool)
        return np.asarray(self.problem.broken_rules(self.decode(U)) == "")


@dataclass(frozen=True, eq=False)
class Source:
    """`answer` maps points to (points, outputs), NaN where a call failed.

    `margin` gives half the 95 % interval of a model's answers, likewise. It is infinite far from
    the model's data, and 0 for the simulator.
    """

    name: str
    answer: Callable[[Array], Array]
    margin: Callable[[Array], Array]
    calls: int  # of the problem's function, that it costs
    r2: Array  # of each output, by cross-validation; NaN for the simulator


@dataclass(frozen=True, kw_only=True)
class Sources:
    """The options that `sensitivity` and `reliability` share. A source is what gives the outputs.

    Parameters
    ----------
    surrogates : Also analyse these, written as in a study. All are fitted to one Latin hypercube.
    size : Its number of calls; by default 20 a variable, and at least 100.
    simulator : Whether to analyse the simulator itself.
    seed : Of the random designs.
    out : The folder that keeps a solver's calls.
    jobs : Solver calls at a time; by default, one a core.
    dry_run : Tell the number of calls, and stop.
    quiet : Print nothing.
    """

    surrogates: Any = ()
    size: int | None = None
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
            check_count("size", self.size, MIN_SIZE, MAX_SIZE)
            if not self.entries:
                raise InputError("size is for training a surrogate: name one, or give samples")
        refuse_repeated_labels(
            "source", [SIMULATOR, EMULATOR, *(each.label for each in self.entries)]
        )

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
        size = (self.size or max(100, 20 * region.space.dimension)) if self.entries else 0
        for entry in self.entries:
            _check_size(entry, size, region)
        emulator = _emulator_of(region)
        direct = calls if self.simulator else 0
        parts = f": {direct:,} for the analysis and {size:,} to train on" if size else ""
        self.tell(f"{direct + size:,} {EMULATOR if emulator else SIMULATOR} calls{parts}.")
        if self.dry_run:
            yield []
            return
        if self.out:  # before any call is paid for, in case it cannot be made
            Path(self.out).mkdir(parents=True, exist_ok=True)
        for note in region.problem.notes:
            self.tell(note)
        failures: Counter[str] = Counter()
        folder = Path(self.out) if self.out else None
        with kept_calls(
            region.problem, folder, count_jobs(self.jobs), ("analysis", self.seed)
        ) as kept:

            def simulate(U: Array) -> Array:
                simulated = (kept or region.problem).simulate(region.decode(U))
                failures.update(filter(None, simulated.failure))
                return np.column_stack([simulated.outputs[name] for name in region.outputs])

            own = _own_source(region, emulator, simulate, calls)
            try:
                yield [own] * self.simulator + (self._fit(region, own, size) if size else [])
            finally:
                if failures:
                    reasons = "; ".join(f"{why} ({n:,})" for why, n in failures.most_common(3))
                    failed = f"{failures.total():,} call{'s' * (failures.total() > 1)}"
                    self.tell(f"{failed} failed, most often with: {reasons}")

    def _fit(self, region: Region, own: Source, size: int) -> list[Source]:
        rng = np.random.default_rng([self.seed, 1])
        U = _training_points(region, size, rng)
        Y = own.answer(U)
        good = np.asarray(~np.isnan(Y).any(axis=1))
        if good.sum() < MIN_SIZE:
            raise InputError(f"only {good.sum()} of {size} training calls succeeded")
        if not good.all():
            self.tell(
                f"The surrogates learn from {good.sum():,} of {size:,} calls. They answer also "
                "where the simulator fails: those answers are guesses, and their intervals say so."
            )
        noisy = [each.name for each in region.problem.objectives]
        Y = Y + rng.normal(0, region.problem.noise, Y.shape) * np.isin(region.outputs, noisy)
        X, sources = region.features(U), []

        def margin(models: Sequence[Validated], points: Array) -> Array:
            """A surrogate adds its error to that of what it learnt from."""
            features = region.features(points)
            widths = np.column_stack([each.margin(features) for each in models])
            if not good.all():  # the simulator may fail where the nearest training call did
                widths[~good[KDTree(X).query(features)[1]]] = math.inf
            return widths + own.margin(points)

        for entry in self.entries:
            model = build_surrogate(entry)
            try:
                models = [validate(model, X[good], y, region.space) for y in Y[good].T]
            except Unsuitable as error:
                raise InputError(f"surrogate {entry.label!r}: {error}") from None
            if not all(each.trials for each in models):
                self.tell(f"{entry.label}: too few calls to measure its error; raise --size.")
            answer, r2 = partial(_predict, region, models), np.array([m.r2 for m in models])
            sources.append(Source(entry.label, answer, partial(margin, models), size, r2))
        return sources


def _training_points(region: Region, size: int, rng: Generator) -> Array:
    """A Latin hypercube, and more of them in place of the points that break a rule."""
    U = np.empty((0, region.space.dimension))
    for _ in range(1000):
        drawn = latin_hypercube(size, region.space.dimension, rng)
        if len(U := np.vstack([U, drawn[region.obeys(drawn)]])) >= size:
            return U[:size]
    raise InputError("nearly all the designs that a surrogate would be trained on break a rule")


def _emulator_of(region: Region) -> Emulator | None:
    """The problem's emulator, if it is one and its table can answer the question."""
    emulator = region.problem.function
    if not isinstance(emulator, Emulator):
        return None
    designs = region.decode(region.typical[region.obeys(region.typical)])
    seen = [each.name for each in emulator.space.variables]
    for name, value in region.problem.constants.items():
        if name not in seen and (designs[name] != value).any():
            raise InputError(f"{name!r} is fixed, so the emulator has not learnt its effect")
    X = emulator.space.features(emulator.space.encode(designs))
    for name in region.outputs:
        if name not in emulator.models:
            raise InputError(f"the emulator's error in {name!r} is unknown: ask for its sources")
        if (far := emulator.models[name].support.is_far(X).mean()) > MOST_FAR:
            raise InputError(
                f"{far:.0%} of the designs that this analysis needs lie far from the table's rows "
                f"of {name!r}, where the emulator would only guess. The rows may not span the "
                "bounds, or some inputs only ever varied together. Add runs there, or ask about "
                "designs nearer to the rows"
            )
    return emulator


def _own_source(
    region: Region, emulator: Emulator | None, simulate: Callable[[Array], Array], calls: int
) -> Source:
    names = region.outputs
    if emulator is None:
        unknown = np.full(len(names), math.nan)
        return Source(SIMULATOR, simulate, lambda U: np.zeros((len(U), len(names))), calls, unknown)

    def margin(U: Array) -> Array:
        return np.column_stack([emulator.margin(region.decode(U), name) for name in names])

    return Source(
        EMULATOR, simulate, margin, calls, np.array([emulator.models[k].r2 for k in names])
    )


def check_count(name: str, value: Any, least: int, most: int) -> None:
    if not (isinstance(value, int | np.integer) and least <= value <= most):
        raise InputError(f"{name} = {value!r}: give a whole number from {least:,} to {most:,}")


def _check_size(entry: Entry, size: int, region: Region) -> None:
    model = build_surrogate(entry)
    columns = region.space.features(np.zeros((1, region.space.dimension))).shape[1]
    if size < (least := capabilities(model).min_points(columns)):
        raise InputError(f"surrogate {entry.label!r} needs a size of at least {least}, not {size}")
    if size > (most := capabilities(model).max_points or size):
        raise InputError(f"surrogate {entry.label!r} takes a size of at most {most}, not {size}")


def _predict(region: Region, models: Sequence[Validated], U: Array) -> Array:
    X = region.features(U)
    return np.column_stack([each.model.predict(X) for each in models])
