"""The training and test points of a run, and their outputs. All surrogates get the same ones."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from surrobench.core.columns import row_count
from surrobench.core.hashing import digest
from surrobench.core.options import check_options
from surrobench.core.problem import Problem, Split
from surrobench.core.types import Array, Columns
from surrobench.designs import DESIGNS
from surrobench.designs.legal import legal_design
from surrobench.designs.space_filling import latin_hypercube
from surrobench.study.entry import Entry

Fold = tuple[Columns, Columns]  # training and test


@dataclass(frozen=True, eq=False)
class Drawn:
    """A design of experiments, and a Latin hypercube to test on."""

    design: Entry
    size: int
    test_size: int

    def points(self, problem: Problem, seed: int) -> Array:
        """The same points as a strategy starts from with this design, size and seed."""
        draw = self.design.target(DESIGNS)
        options = check_options(draw, self.design.options)
        return legal_design(
            partial(draw, **options), self.size, problem.space, np.random.default_rng([seed, 0])
        )

    def folds(self, problem: Problem, seed: int) -> list[Fold]:
        train = self.points(problem, seed)
        return [(problem.decode(train), points_to_test(problem, seed, self.test_size, train))]


def points_to_test(problem: Problem, seed: int, size: int, train: Array) -> Columns:
    """A Latin hypercube, the same for every design."""
    rng = np.random.default_rng([seed if problem.cheap else 0, 3])  # costly tests are shared
    test = legal_design(latin_hypercube, size, problem.space, rng)
    if problem.space.size < np.inf:  # among few designs, a test point may be a training point
        seen = set(map(tuple, problem.space.snap(train)))
        test = test[[tuple(each) not in seen for each in problem.space.snap(test)]]
    return problem.decode(test)


@dataclass(frozen=True)
class OwnSplit:
    """One of the problem's own splits, as they are dealt from `seed`."""

    index: int
    seed: int

    def folds(self, problem: Problem, seed: int) -> list[Fold]:
        return list(splits_of(problem, self.seed)[self.index].folds)


def splits_of(problem: Problem, seed: int) -> Sequence[Split]:
    splits = problem.splits(np.random.default_rng([seed, 0])) if problem.splits else []
    for table in (table for split in splits for fold in split.folds for table in fold):
        if lacks_outputs(problem, table):  # it is to be simulated
            problem.refuse_broken_rules(table)
    return splits


def array_digest(values: Array) -> str:
    if values.dtype == object:
        return digest(values.tolist())
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()


def lacks_outputs(problem: Problem, table: Columns) -> bool:
    return any(each.name not in table for each in problem.outputs)


def with_noise(problem: Problem, table: Columns, seed: int) -> Columns:
    """Training data as a strategy would see them. Test points keep their true values."""
    if not problem.noise:
        return table
    rng = np.random.default_rng([seed, 2])
    return dict(table) | {
        each.name: table[each.name] + rng.normal(0, problem.noise, row_count(table))
        for each in problem.objectives
    }


def usable(table: Columns, output: str) -> Columns:
    """The rows that have this output."""
    values = table[output]
    good = np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    return table if good.all() else {name: each[good] for name, each in table.items()}
