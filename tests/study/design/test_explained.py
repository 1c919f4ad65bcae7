"""The advice to stop, and what a run's report tells, against functions that are known exactly."""

import numpy as np
import pytest

import surrobench as sb
from surrobench.analysis.explain import Explanation
from surrobench.core.archive import Archive
from surrobench.designs.space_filling import latin_hypercube
from surrobench.study.design.stopping import is_settled


def history_of(problem, X):
    archive, designs = Archive(problem, len(X)), problem.decode(X)
    archive.add(designs | problem.simulate(designs).outputs)
    return archive.history


def test_a_stall_is_settled_in_a_bowl_but_not_in_one_of_many_basins():
    def of(function):
        variables = [sb.Variable("x", -4, 6), sb.Variable("y", -4, 6)]
        return sb.Problem("p", variables, [sb.Output("f", "min")], lambda d: {"f": function(**d)})

    def ripples(x):
        return x**2 - 10 * np.cos(2 * np.pi * x)

    rng = np.random.default_rng(0)
    spread, cluster = latin_hypercube(15, 2, rng), 1e-3 * rng.normal(size=(25, 2))
    bowl, basins = of(lambda x, y: x**2 + y**2), of(lambda x, y: ripples(x) + ripples(y))
    assert is_settled(history_of(bowl, np.vstack([spread, 0.4 + cluster])))
    assert not is_settled(history_of(bowl, np.vstack([spread, 0.9 + cluster, [[0.4, 0.4]]])))
    assert not is_settled(history_of(bowl, 0.4 + cluster))
    assert not is_settled(history_of(basins, np.vstack([spread, 0.5 + cluster])))


def test_a_front_is_settled_once_new_designs_add_little():
    problem = sb.problem("zdt1", dimension=2)
    on_front = np.c_[np.random.default_rng(0).random(600) ** 2, np.zeros(600)]
    assert not is_settled(history_of(problem, on_front[:40]))
    assert is_settled(history_of(problem, on_front))


def plate(d):
    mass = np.where(d["alloy"] == "<b>steel", 8, 3) + 10 * d["t"] + 0.5 * d["n"]
    return {"mass": mass, "sag": 1 - d["t"], "heat": 5 + d["idle"]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The optimum has t = 0.4, n = 1 and brass."""
    variables = [
        sb.Variable("t"), sb.Variable("n", 1, 4, type="integer"), sb.Variable("idle"),
        sb.Variable("alloy", choices=("<b>steel", "brass")),
    ]  # fmt: skip
    outputs = [sb.Output("mass", "min"), sb.Output("sag", high=0.6), sb.Output("heat", high=9)]
    problem = sb.Problem("plate", variables, outputs, plate, cheap=True)
    out = tmp_path_factory.mktemp("plate")
    sb.optimise(problem, 30, strategy="random", out=out, report=False, quiet=True)
    return sb.optimise(problem, 38, strategy="ei", out=out, quiet=True)


def test_the_limits_that_bind_are_those_of_the_exact_optimum(results):
    limits = Explanation(results).limits().set_index("of")
    assert results.design["mass"] == pytest.approx(7.5, abs=0.05)
    assert limits["binds"][["sag", "heat", "n"]].tolist() == [True, False, True]


def test_effects_slices_and_indices_agree_with_the_formula(results):
    explained = Explanation(results)
    effects = explained.effects().query("output == 'mass'").set_index("variable")["change"].abs()
    assert effects.to_dict() == pytest.approx({"t": 1, "n": 0.5, "idle": 0, "alloy": 5}, abs=0.05)
    cut = explained.along("mass", results.problem.variables[0])
    assert cut.predicted == pytest.approx(3.5 + 10 * cut.values, abs=0.05)
    variances = np.array([100 / 12, 0.25 * 1.25, 0, 6.25])
    totals = explained.indices().query("output == 'mass'")["total"]
    assert totals.tolist() == pytest.approx(variances / variances.sum(), abs=0.02)


def test_the_report_shows_them_and_keeps_names_as_text(results):
    page = (results.stored.folder / "report.html").read_text(encoding="utf-8")
    assert "mass changes most with alloy (+5 at &lt;b&gt;steel), t (" in page
    assert "<b>steel" not in page
    assert "Slices of sag" in page


def test_slices_obey_the_rules_and_a_rule_can_bind(tmp_path):
    problem = sb.Problem(
        "blend", [sb.Variable(name) for name in "abc"], [sb.Output("gain", "max")],
        lambda d: {"gain": d["a"] * d["b"]}, cheap=True, rules=["a + b + c == 1", "c >= 0.2"],
    )  # fmt: skip
    results = sb.optimise(problem, 16, out=tmp_path, report=False, quiet=True)
    explained = Explanation(results)
    assert explained.limits().query("binds")["of"].tolist() == ["c >= 0.2"]
    assert explained.along("gain", problem.variables[2]).values.min() == pytest.approx(0.2)
    assert explained.indices().empty


def test_with_no_feasible_design_none_is_recommended(command, tmp_path):
    (tmp_path / "never.py").write_text(
        "import surrobench as sb\n"
        "outputs = [sb.Output('f', 'min'), sb.Output('g', high=-1)]\n"
        "p = sb.Problem('p', [sb.Variable('x')], outputs, lambda d: dict(f=d['x'], g=d['x']))"
    )
    status, out, err = command("optimise", "never.py:p", "--budget", 3, "--strategy", "grid")
    assert (status, out) == (0, "x,f,g,evaluation\n")
    assert "The nearest has g = 0, at x = 0." in err
