import sys

import cloudpickle
import numpy as np
import pytest

import surrobench as sb
from surrobench.problems.suites import coco
from surrobench.problems.suites.groups import SUITES, expand_suite, function_group

cocoex = pytest.importorskip("cocoex")


def answers(problem, X):
    designs = {v.name: np.array(X, dtype=float)[:, j] for j, v in enumerate(problem.variables)}
    return np.column_stack(list(problem.simulate(designs).outputs.values()))


@pytest.mark.parametrize("name", ["bbob", "bbob-biobj", "bbob-constrained", "bbob-mixint"])
def test_values_are_those_of_the_suite_and_no_file_is_left(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    suite = cocoex.Suite(name, "instances: 7", "dimensions: 5")
    assert len(suite) == len(SUITES[name].groups)
    source, x = suite.get_problem_by_function_dimension_instance(14, 5, 7), [1, 2, 3, 4, -1.5]
    problem = sb.problem(name, function=14, dimension=5, instance=7)
    expected = np.r_[source(x), source.constraint(x) if source.number_of_constraints else []]
    assert (answers(cloudpickle.loads(cloudpickle.dumps(problem)), [x])[0] == expected).all()
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_optima():
    # The optimal values of instance 1, as in the header of any of COCO's data files.
    assert sb.problem("bbob", function=1).optimum == 79.48
    assert sb.problem("bbob", function=10, dimension=4).optimum == -54.94
    assert sb.problem("bbob-mixint", function=10).optimum == pytest.approx(-54.94e-3, abs=1e-12)
    assert [v.levels for v in sb.problem("bbob-mixint").variables] == [2, 4, 8, 16, np.inf]


def test_a_local_search_reaches_the_constrained_optimum_and_no_further():
    from scipy.optimize import minimize

    problem = sb.problem("bbob-constrained", function=2, dimension=2, instance=3)
    limits = {"type": "ineq", "fun": lambda x: -answers(problem, [x])[0, 1:]}
    found = minimize(lambda x: answers(problem, [x])[0, 0], [0, 0], constraints=limits, tol=1e-9)
    assert found.fun == pytest.approx(problem.optimum, abs=1e-4)


def test_each_objectives_optimum_gives_its_ideal_and_the_others_nadir():
    problem = sb.problem("bbob-biobj", function=3, instance=7)  # f1 of instance 15, f6 of 16
    best = [cocoex.BareProblem("bbob", f, 5, i).best_parameter() for f, i in [(1, 15), (6, 16)]]
    F = answers(problem, best)
    np.testing.assert_allclose([F.diagonal(), F[::-1].diagonal()], [problem.ideal, problem.nadir])


@pytest.mark.parametrize("function", [101, 105, 109, 110, 113, 119, 123, 128])
def test_the_noise_free_value_is_that_of_bbob(function):
    X = np.random.default_rng(0).uniform(-5, 5, (200, 3))
    base = cocoex.BareProblem("bbob", coco.NOISY_BASES[(function - 101) // 3], 3, 2)
    problem = sb.problem("bbob-noisy", function=function, dimension=3, instance=2)
    np.testing.assert_allclose(answers(problem, X)[:, 0], [base(x) for x in X], 1e-12, 1e-10)


@pytest.mark.parametrize("function", [116, 125])  # these differ from bbob's but for the optimum
def test_the_noise_free_value_is_the_median_of_cocos_gaussian_noise(function):
    source = cocoex.Suite("bbob-noisy", "instances: 1", "dimensions: 5")
    noisy, x = source.get_problem_by_function_dimension_instance(function, 5, 1), np.ones(5)
    median = np.median([noisy(x) for _ in range(20000)])
    problem = sb.problem("bbob-noisy", function=function)
    regret = answers(problem, [x])[0, 0] - problem.optimum
    assert regret == pytest.approx(median - problem.optimum, rel=0.05)


def test_noise_follows_the_seed_and_stays_out_of_the_record():
    problem, X, records = sb.problem("bbob-noisy", function=107), np.full((9, 5), 0.3), []
    seen = [sb.Oracle(problem, 10, s, record=records.append).evaluate(X).F for s in (1, 1, 2)]
    assert (seen[0] == seen[1]).all()
    assert len(np.unique([seen[0], seen[2]])) == 18
    assert np.ptp([each["outputs"]["f"] for each in records]) == 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bbob", {"function": 25}, "no function 25; it has 1 to 24"),
        ("bbob-noisy", {"function": 1}, "it has 101 to 130"),
        ("bbob-mixint", {"dimension": 2}, "it has 5, 10, 20, 40, 80, 160"),
        ("bbob-biobj", {"instance": 16}, "no instance 16; it has 1 to 15"),
    ],
)
def test_what_is_not_in_a_suite_is_refused(name, options, message):
    with pytest.raises(sb.InputError, match=message):
        sb.problem(name, **options)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cocoex", None)
    with pytest.raises(sb.InputError, match=r'pip install "\.\[suites\]"'):
        sb.problem("bbob", instance=999)


def test_a_suite_expands_to_labelled_entries_in_groups():
    entries = expand_suite({"suite": "bbob", "dimension": 5})
    assert entries[9] == {
        "name": "bbob", "label": "bbob-f10-d5-i1", "function": 10, "dimension": 5, "instance": 1,
    }  # fmt: skip
    groups = [function_group(each["name"], each) for each in entries]
    assert [groups.index(each) + 1 for each in dict.fromkeys(groups)] == [1, 6, 10, 15, 20]
    assert function_group("bbob-biobj", {"function": 55}) == "weakly structured + weakly structured"
    assert function_group("branin", {}) is None
    some = {"suite": "bbob", "dimension": [2, 3], "functions": [1, 8], "instances": [6, 7]}
    entries = expand_suite(some | {"noise": 0.1})
    assert len({each["label"] for each in entries if each["noise"] == 0.1}) == 8


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"suite": "bbbo", "dimension": 5}, "did you mean 'bbob'"),
        ({"suite": "bbob"}, "needs a dimension"),
        ({"suite": "bbob", "dimension": 5, "functions": []}, "needs a function"),
        ({"suite": "bbob", "dimension": "5"}, "no dimension '5'"),
        ({"suite": "bbob", "dimension": 5, "instance": 1, "instances": [2]}, "not both"),
    ],
)
def test_a_wrong_suite_is_refused(written, message):
    with pytest.raises(sb.InputError, match=message):
        expand_suite(written)
