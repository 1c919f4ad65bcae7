"""The part of a space's unit cube that its rules leave."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.rules.cube import RuledCube
from surrobench.core.rules.parse import SIX_DIGITS, Rule, parse_rules
from surrobench.core.rules.projection import approach, project
from surrobench.core.rules.sampling import accepted, walk
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Generator

DRAWS, BATCHES = 20_000, 10  # that look for legal points at first
LEAST_SHARE = 0.002  # of the draws that must be legal for rejection to be the quicker way
KEPT = 500  # legal points that projections fall back on, and that walks start from
MAX_COUNTED = 200_000  # combinations of discrete values


class LegalRegion:
    """Points `X` have every coordinate of `space`. Only those that a rule names are ever moved."""

    def __init__(self, space: Space, rules: Sequence[Rule], constants: Mapping[str, Any]) -> None:
        names = set().union(*(each.names for each in rules))
        self.named = np.array([each.name in names for each in space.variables])
        named = Space(tuple(each for each in space.variables if each.name in names))
        self._space, self._cube = space, RuledCube(named, rules, constants)
        self._share, self._legal = self._search()

    def nearest(self, X: Array) -> Array:
        """Rounded points `X`, with each that breaks a rule moved to a legal one close by."""
        cube, U = self._cube, X[:, self.named]
        if (broken := ~cube.obeys(U)).any():
            moved = project(cube, U[broken])
            if (lost := ~cube.obeys(moved)).any():
                moved[lost] = approach(cube, moved[lost], cube.space.snap(self._legal))
            X[np.ix_(broken, self.named)] = moved
        return X

    def contains(self, X: Array) -> Array:
        """Which points obey the rules, as nearly as a table of past results must."""
        values = self._cube.values(X[:, self.named])
        return np.all([each.holds(values, SIX_DIGITS) for each in self._cube.rules], axis=0)

    def sample(self, count: int, rng: Generator) -> Array:
        """Independent uniform points; nearly so where they come from random walks."""
        cube, X = self._cube, rng.random((count, self._space.dimension))
        if self._share < LEAST_SHARE:
            start = self._mixed[np.resize(rng.permutation(KEPT), count)]
            X[:, self.named] = walk(cube, start, self._mixed, 20 + 10 * start.shape[1], rng)
            return X
        found = [self._legal[:0]]
        while (missing := count - sum(map(len, found))) > 0:
            found.append(accepted(cube, min(int((missing + 3) / self._share), DRAWS), rng))
        X[:, self.named] = np.vstack(found)[:count]
        return X

    def margins(self, X: Array) -> Array:
        """For a local search: columns that must not be negative, each about a distance in the cube.

        They are smooth in the discrete variables too. An equality is a narrow band of two columns.
        """
        # Finite differences step just past the bounds, where the rules would be flat.
        U, cube = X[:, self.named], self._cube
        past = (U - 1).clip(min=0)
        there, here = (cube.excess(V, relaxed=True)[0] for V in (U - 2 * past, U - past))
        with np.errstate(invalid="ignore"):
            gaps = np.nan_to_num((2 * here - there) / self._slopes, nan=1).clip(-1e6, 1e6)
        return np.hstack([1e-8 * cube.equal - gaps, 1e-8 + gaps[:, cube.equal]])

    @cached_property
    def size(self) -> float:
        """How many designs are legal; an upper bound where there are too many to count."""
        named = self._cube.space
        if named.size > MAX_COUNTED:
            return self._space.size
        axes = []
        for each in named.variables:
            count = int(each.levels)
            values = sorted(each.choices) or each.low + each.spacing * np.arange(count)
            axes.append(each.encode(np.array(values)))
        grid = np.reshape(np.meshgrid(*axes), (named.dimension, -1)).T
        others = (v.levels for v in self._space.variables if v not in named.variables)
        return int(self._cube.obeys(grid).sum()) * math.prod(map(float, others))

    @cached_property
    def _slopes(self) -> Array:
        """Each rule's typical steepness."""
        U = self._legal[:20].clip(self._cube.low, self._cube.high)
        typical = np.median(np.linalg.norm(self._cube.linearised(U)[2], axis=2), axis=0)
        return np.where(typical > 0, typical, 1)

    @cached_property
    def _mixed(self) -> Array:
        """Legal points that have walked until they are uniform."""
        rng, dimension = np.random.default_rng(1), self._legal.shape[1]
        U = np.resize(self._legal, (KEPT, dimension))
        for _ in range(10):
            U = walk(self._cube, U, U, 10 * dimension, rng)
        return U

    def _search(self) -> tuple[float, Array]:
        """The share of draws that are legal, and some legal points."""
        cube, rng = self._cube, np.random.default_rng(0)
        found = np.empty((0, cube.space.dimension))
        for batch in range(1, BATCHES + 1):
            found = np.vstack([found, accepted(cube, DRAWS, rng)])
            if len(found) >= LEAST_SHARE * DRAWS:
                return len(found) / (batch * DRAWS), found[:KEPT]
        projected = project(cube, rng.random((KEPT, cube.space.dimension)))
        holds = cube.holds(projected)
        if len(found := np.vstack([found, projected[holds.all(axis=1)]])):
            return 0.0, found[:KEPT]
        holds = np.vstack([holds, cube.holds(rng.random((DRAWS, cube.space.dimension)))])
        never = [each for j, each in enumerate(cube.rules) if not holds[:, j].any()]
        raise _unsatisfiable(never or cube.rules)


@lru_cache(maxsize=32)  # a problem is rebuilt many times, and the search need be made only once
def with_rules(
    variables: tuple[Variable, ...], texts: tuple[str, ...]
) -> tuple[tuple[Rule, ...], LegalRegion | None]:
    """The parsed rules, and their region if any of them names a variable that is free."""
    rules = parse_rules(texts, variables)
    constants = {each.name: each.constant for each in variables if not each.is_free}
    for each in rules:
        if each.names <= constants.keys() and not each.holds(constants):
            raise _unsatisfiable([each])
    binding = [each for each in rules if each.names - constants.keys()]
    space = Space(tuple(each for each in variables if each.is_free))
    return rules, LegalRegion(space, binding, constants) if binding else None


def _unsatisfiable(rules: Sequence[Rule]) -> InputError:
    texts = " and ".join(dict.fromkeys(repr(each.text[:200]) for each in rules))
    return InputError(
        f"rules: no design was found that satisfies {texts} within the variables' bounds and "
        "steps; mend the rules, or if very few designs do, narrow the bounds around them"
    )
