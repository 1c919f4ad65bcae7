"""Adaptive samples: calls in rounds, each chosen from the answers so far.

The path depends on the seed and the answers, and not on the size or the number of jobs. So a run
that starts again finds its calls kept, and a larger sample begins with the smaller one.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from surrobench.core.columns import joined, row_count
from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem, Split
from surrobench.core.space import Space
from surrobench.core.types import Array, Columns, Generator
from surrobench.designs.legal import legal_design
from surrobench.designs.space_filling import latin_hypercube
from surrobench.storage.calls import Draw
from surrobench.study.accuracy.model import features
from surrobench.study.accuracy.samples import array_digest, with_noise
from surrobench.study.accuracy.splits import split_of
from surrobench.study.accuracy.table import MIN_ROWS
from surrobench.study.case import Simulate
from surrobench.surrogates import folds
from surrobench.surrogates.spacing import box_points
from surrobench.tabular.records import ROW

MAX_SIZE = 2000
GROWTH = 0.2  # a round's calls, over those before it
POINTS = 500  # candidates in a round, and as many reference points
RANDOM_CALLS, ALL_CALLS = TESTS = "random calls", "all calls"
MAX_REMEMBERED = 10_000

# Every surrogate's run walks the same path, so a process works each round out once.
_ROUNDS: dict[str, Array] = {}

Simulator = Callable[[Draw], Simulate]
Require = Callable[[list[str]], None]


@dataclass(frozen=True)
class Adaptive:
    """`size` calls chosen for the sake of `outputs`, and a Latin hypercube to test on."""

    outputs: tuple[str, ...]
    size: int
    test_size: int

    @classmethod
    def of(cls, problem: Problem, outputs: Sequence[Output], size: int, test_size: int) -> Self:
        if arrays := [each.name for each in outputs if each.shape]:
            raise InputError(f"{arrays[0]} is an array, and calls are chosen only for numbers")
        if size > MAX_SIZE:
            raise InputError(f"it takes at most {MAX_SIZE:,} calls, not {size:,}")
        return cls(tuple(each.name for each in outputs), size, test_size)

    def calls(self, problem: Problem, seed: int, simulator: Simulator, require: Require) -> Columns:
        """The designs with their outputs and `failure`. `require` is told of the failures."""
        space, simulate = problem.space, simulator(("training", seed))
        U, known = np.empty((0, space.dimension)), dict[str, Array]()
        new = _unseen(_first_round(space, seed), U)
        while len(new := new[: self.size - len(U)]):
            U = np.vstack([U, new])
            answered = _answered(problem, simulate, new)
            known = joined([known, answered]) if known else dict(answered)
            if len(U) < self.size:
                read = with_noise(problem, known, seed)
                new = _next_round(
                    problem, U, np.column_stack([read[k] for k in self.outputs]), seed
                )
        require(known["failure"].tolist())
        return with_noise(problem, known, seed)


@dataclass(frozen=True)
class AdaptiveAndRandom:
    """A budget spent on an adaptive sample and then on `test_size` random calls.

    Adaptive calls lie where prediction is hardest, so their errors are not those over the box.
    The random calls' are, as the choice of the others never saw them. `test` indexes `TESTS`.
    """

    adaptive: Adaptive
    test: int

    @classmethod
    def each_test(cls, whole: Adaptive, test_every: int) -> list[Self]:
        if whole.size < (least := 2 * MIN_ROWS):
            raise InputError(f"to fit and to test takes at least {least} calls, not {whole.size}")
        random = max(whole.size // test_every, MIN_ROWS - 1)
        chosen = replace(whole, size=whole.size - random, test_size=random)
        return [cls(chosen, test) for test in range(len(TESTS))]

    @property
    def note(self) -> str:
        return (
            f"Up to {self.adaptive.size:,} calls go where the surrogates need them, and "
            f"{self.adaptive.test_size:,} to random designs. The test '{RANDOM_CALLS}' scores "
            f"those few, and '{ALL_CALLS}' leans to the hardest places. The error over the box is "
            "estimated from both."
        )

    def calls(self, problem: Problem, seed: int, simulator: Simulator, require: Require) -> Columns:
        chosen = self.adaptive.calls(problem, seed, simulator, require)
        space, rng = problem.space, np.random.default_rng([seed, 4])
        drawn = space.sample(MAX_SIZE // 2, rng)  # the same ones whatever the size
        U = space.snap(drawn[: self.adaptive.test_size])
        random = _answered(problem, simulator(("random", seed)), U)
        return joined([chosen, with_noise(problem, random, seed + 1)])

    def is_test(self, calls: Columns) -> Array:
        return np.arange(row_count(calls)) >= row_count(calls) - self.adaptive.test_size

    def splits(self, problem: Problem, seed: int, calls: Columns) -> list[Split]:
        return call_splits(problem, seed, calls, self.is_test(calls))


def call_splits(problem: Problem, seed: int, calls: Columns, is_test: Array) -> list[Split]:
    """The `TESTS`. A design that was run twice is held out whole."""
    columns = {**calls, ROW: np.arange(1, len(is_test) + 1)}
    groups = folds.groups_of([calls[each.name] for each in problem.variables])
    rng, tested = np.random.default_rng([seed, 0]), np.flatnonzero(is_test)
    among_tested = folds.random_folds(folds.groups_of([groups[tested]]), rng)
    of_random = [
        (np.flatnonzero(~np.isin(groups, groups[tested[some]])), tested[some])
        for _, some in among_tested
    ]
    dealt = of_random, folds.random_folds(groups, rng)
    return [split_of(name, columns, each) for name, each in zip(TESTS, dealt, strict=True)]


def answering_box(problem: Problem, calls: Columns) -> Array:
    """The features of random designs whose nearest call did not fail."""
    box = box_points(problem.space, 2 * POINTS)
    nearest = KDTree(features(problem.space, calls)).query(box)[1]
    return box[calls["failure"][nearest] == ""]


def _first_round(space: Space, seed: int) -> Array:
    rng = np.random.default_rng([seed, 0])
    return space.snap(legal_design(latin_hypercube, 2 * space.dimension + 2, space, rng))


def _next_round(problem: Problem, U: Array, Y: Array, seed: int) -> Array:
    """Empty once every design has been run."""
    from surrobench.surrogates.sampling import most_informative

    space = problem.space
    key = digest(repr(space.variables), repr(problem.rules), array_digest(U), array_digest(Y), seed)
    if key not in _ROUNDS:
        rng = np.random.default_rng([seed, 1, len(U)])
        reference = _spread(space, rng)
        new = _unseen(_candidates(space, rng), U)
        if len(new):
            X, box, candidates = map(space.features, (U, reference, new))
            new = new[most_informative(X, Y, box, candidates, math.ceil(GROWTH * len(U)))]
        if len(_ROUNDS) >= MAX_REMEMBERED:
            _ROUNDS.clear()
        _ROUNDS[key] = new
    return _ROUNDS[key]


def _spread(space: Space, rng: Generator) -> Array:
    return legal_design(latin_hypercube, POINTS, space, rng)


def _candidates(space: Space, rng: Generator) -> Array:
    """Half of them crowd towards the bounds, as Chebyshev's points do."""
    U = _spread(space, rng)
    U[::2] = (1 - np.cos(np.pi * U[::2])) / 2
    return space.snap(U)


def _unseen(points: Array, seen: Array) -> Array:
    """The distinct points that are not among `seen`, in their order."""
    first = folds.first_rows(folds.repeats(np.vstack([seen, points])))
    return points[first[first >= len(seen)] - len(seen)]


def _answered(problem: Problem, simulate: Simulate, U: Array) -> Columns:
    simulated = simulate(designs := problem.decode(U))
    return {**designs, **simulated.outputs, "failure": np.array(simulated.failure)}
