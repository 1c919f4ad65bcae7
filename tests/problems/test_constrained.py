import moocore
import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.problems.fronts.search import SHIPPED, search
from surrobench.problems.fronts.shipped import FOLDER


def outcome(problem, X):
    designs = dict(zip([v.name for v in problem.variables], np.atleast_2d(X).T, strict=True))
    return problem.minimised(problem.simulate(designs).outputs)


def test_the_thinnest_plate_is_fully_stressed():
    problem = sb.problem("point-stress")
    F, G = outcome(problem, [[1.99], [2.0]])
    assert (problem.optimum, F[1, 0], G[1, 0], G[0, 0] > 0) == (2, 2, 0, True)


def test_no_pair_of_stock_plates_beats_the_published_pressure_vessel():
    problem = sb.problem("pressure-vessel")
    assert problem.optimum == pytest.approx(6059.714335048436, abs=1e-8)
    # For each radius, the thinnest plates and the shortest cylinder that are allowed.
    radius = np.linspace(10, 200, 50_000)
    length = np.clip(1296000 / (np.pi * radius**2) - 4 * radius / 3 + 1e-9, 10, 200)
    plates = np.ceil(16 * np.outer(radius, [0.0193, 0.00954]))
    F, G = outcome(problem, np.c_[plates, radius, length])
    assert 0 <= F[(G <= 0).all(axis=1)].min() - problem.optimum < 0.5
    assert problem.decode(np.full((1, 4), 0.123))["shell"] % 1 == 0


@pytest.mark.parametrize("file", SHIPPED)
def test_a_shipped_front_is_what_its_feasible_designs_give(file):
    name, options, *_ = SHIPPED[file]
    problem, table = sb.problem(name, **options), pd.read_csv(FOLDER / f"{file}.csv")
    designs = table[[each.name for each in problem.space.variables]][::20]
    F, G = problem.minimised(problem.evaluate(designs).astype({"failure": object}))
    np.testing.assert_allclose(F * problem.signs, problem.front[::20], rtol=1e-5, atol=1e-7)
    assert (G < 1e-7).all()


def pareto_set(name):
    """As Deb (2001) gives it; for TNK, the wavy constraint."""
    t = np.linspace(0, 1, 4000)[:, None]

    def line(start, end):
        return np.array(start) * (1 - t) + np.array(end) * t

    if name == "bnh":
        return np.vstack([line([0, 0], [3, 3]), line([3, 3], [5, 3])])
    if name == "tnk":
        angle = t * np.pi / 2
        return np.sqrt(1 + 0.1 * np.cos(16 * angle)) * np.c_[np.sin(angle), np.cos(angle)] + 1e-12
    return np.vstack(
        [
            line([5, 1, 1, 0, 5, 0], [5, 1, 5, 0, 5, 0]),
            line([5, 1, 1, 0, 1, 0], [5, 1, 5, 0, 1, 0]),
            line([4.056, 2.056 / 3, 1, 0, 1, 0], [5, 1, 1, 0, 1, 0]),
            line([0, 2, 1, 0, 1, 0], [0, 2, 3.732, 0, 1, 0]),
            line([0, 2, 1, 0, 1, 0], [1, 1, 1, 0, 1, 0]),
        ]
    )


def gaps(front, name):
    """How far `front` is behind the exact one, and ahead of it, as shares of its extent."""
    F, G = outcome(sb.problem(name), pareto_set(name))
    exact = moocore.filter_dominated(F[(G <= 1e-9).all(axis=1)])
    front, exact = front / np.ptp(exact, axis=0), exact / np.ptp(exact, axis=0)
    return moocore.epsilon_additive(front, ref=exact), moocore.epsilon_additive(exact, ref=front)


@pytest.mark.parametrize("name", ["bnh", "osy", "tnk"])
def test_a_shipped_front_is_the_known_one(name):
    behind, ahead = gaps(sb.problem(name).front, name)
    assert behind < 0.005 and ahead < 0.001


def test_the_search_finds_a_known_front():
    behind, ahead = gaps(search(sb.problem("tnk"), starts=3, pushed=5, kept=100)[1], "tnk")
    assert behind < 0.03 and ahead < 0.001


def test_the_engineering_fronts_end_at_the_published_extremes():
    assert sb.problem("welded-beam").front.min(axis=0) == pytest.approx([2.381, 0.000439], rel=1e-3)
    car = sb.problem("car-side-impact").front.min(axis=0)
    assert car == pytest.approx([23.586, 3.5853, 10.611], rel=1e-3)
