"""What every registered problem promises."""

import subprocess
import sys
from functools import cache
from importlib.util import find_spec

import cloudpickle
import moocore
import numpy as np
import pytest
from matplotlib.figure import Figure

import surrobench as sb
from surrobench.core.options import parameters
from surrobench.problems import PROBLEMS

HAS_SUITES = find_spec("cocoex") and find_spec("uqtestfuns")
# A problem that must be given the user's own file is tested beside that file's reader.
NAMES = [
    name
    for name in PROBLEMS.built_in
    if all(p.default is not p.empty for p in parameters(PROBLEMS.load(name)).values())
    and (HAS_SUITES or "extra 'suites'" not in PROBLEMS.built_in[name][1])
]
built = cache(sb.problem)


def having(test):
    return pytest.mark.parametrize("name", [name for name in NAMES if test(built(name))])


def simulate(problem, U):
    return problem.simulate(problem.decode(U))


def sample(problem, count):
    return np.random.default_rng(0).random((count, problem.space.dimension))


@pytest.mark.parametrize("name", NAMES)
def test_it_has_its_name_and_a_description(name):
    assert built(name).name == name
    assert PROBLEMS.load(name).__doc__


@pytest.mark.parametrize("name", NAMES)
def test_a_design_gives_the_same_alone_and_in_a_batch_and_in_a_worker(name):
    problem = built(name)
    if name.startswith("induction"):  # the same code, in a twentieth of the time
        problem = sb.problem(name, fidelity=True).at_level("coarse")
    U = sample(problem, 11 if problem.cheap else 2)
    batch = simulate(problem, U)
    good = max(i for i, reason in enumerate(batch.failure) if not reason)
    alone = simulate(cloudpickle.loads(cloudpickle.dumps(problem)), U[[good]])
    for each in problem.outputs:
        assert batch.outputs[each.name].shape == (len(U), *each.shape)
        np.testing.assert_allclose(
            alone.outputs[each.name][0], batch.outputs[each.name][good], rtol=1e-9, atol=1e-12
        )


@having(lambda problem: problem.cheap)
@pytest.mark.filterwarnings("error")
def test_corners_of_the_box_give_numbers_or_a_named_reason(name):
    problem = built(name)
    U = sample(problem, 8).round()
    U[:2] = [[0], [1]]
    # An exception, a warning or a NaN would be told in several words.
    assert all(reason.isidentifier() for reason in simulate(problem, U).failure if reason)


@having(lambda problem: problem.cheap and problem.optimum is not None)
def test_no_design_beats_the_optimum_and_the_centre_is_not_it(name):
    problem = built(name)
    U = sample(problem, 40)
    U[0] = 0.5
    F, G = problem.minimised(simulate(problem, U).outputs)
    regret = F[:, 0] - problem.signs[0] * problem.optimum
    assert (regret[(G <= 0).all(axis=1)] > 0).all()
    assert regret.max() <= 1.1 * problem.span


@having(lambda problem: problem.front is not None)
def test_the_front_is_one_and_no_design_beats_it(name):
    problem = built(name)
    front = problem.front * problem.signs
    assert len(front) >= 200
    assert moocore.is_nondominated(front).mean() > 0.99  # pieces may meet within round-off
    U = sample(problem, 40)
    U[0] = 0.5
    F, G = problem.minimised(simulate(problem, U).outputs)
    F = F[(G <= 0).all(axis=1)]
    assert not (F[:, None] < front - 1e-6).all(axis=2).any()


@pytest.mark.parametrize("name", [n for n in NAMES if "noise" in parameters(PROBLEMS.load(n))])
def test_noise_reaches_the_strategy_but_not_the_record(name):
    problem, records = sb.problem(name, noise=0.5), []
    U = np.repeat(sample(problem, 1), 30, axis=0)
    seen = sb.Oracle(problem, 31, record=records.append).evaluate(U).F
    assert 0.3 < seen[:, 0].std() < 0.7
    assert np.ptp(records[0]["outputs"][problem.objectives[0].name]) < 1e-9


@having(lambda problem: problem.outline)
def test_an_outline_is_closed_and_runs_from_the_trailing_edge_over_the_top(name):
    problem = built(name)
    x, y = problem.outline({k: v[0] for k, v in problem.decode(sample(problem, 1)).items()}).T
    assert (x[0], x[-1], x.min(), y[0]) == (1, 1, 0, pytest.approx(y[-1]))
    assert np.trapezoid(y, x) < 0


@having(lambda problem: problem.draw)
def test_a_design_can_be_drawn(name):
    problem, figure = built(name), Figure()
    problem.draw(figure, {k: v[0] for k, v in problem.decode(sample(problem, 1)).items()})
    assert any(axes.has_data() for axes in figure.axes)


def test_building_imports_nothing_heavy_and_neuralfoil_leaves_no_trace():
    code = """
import socket, sys, warnings
import numpy as np
socket.socket.connect = None  # pymoo would download some fronts
from surrobench.problems import PROBLEMS
for name in ("ackley", "zdt3", "dtlz7", "osy", "two-parameter-airfoil", "reversible-aerofoil"):
    problem = PROBLEMS.load(name)()
assert not {"neuralfoil", "matplotlib", "pandas", "sklearn"} & set(sys.modules)
before = list(warnings.filters), np.geterr(), np.get_printoptions()
assert problem.simulate(problem.decode(np.ones((1, 6)))).failure == [""]
assert before == (warnings.filters, np.geterr(), np.get_printoptions())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
