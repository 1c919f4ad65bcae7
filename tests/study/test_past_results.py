"""A results folder, or a file with # in its name, wherever a study takes a table."""

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.tabular.columns import read_runs
from surrobench.tabular.reader import read_table

X, OUTPUTS = sb.Variable("x"), [sb.Output("y", "min")]
EMULATED = "table = 'past'\nsurrogate = 'linear'\nvariables.x = {}\nobjectives.y = 'min'"


def line(offset=0.0):
    return sb.Problem("p", [X], OUTPUTS, lambda d: {"y": d["x"] + offset}, cheap=True)


@pytest.fixture
def past(tmp_path):
    """Fill the results folder `past`."""

    def optimise(problem, strategy="random"):
        sb.optimise(problem, 10, strategy=strategy, out=tmp_path / "past", report=False, quiet=True)

    return optimise


@pytest.mark.parametrize("name", ["past#p", "run #2.csv"])
def test_a_finished_study_notices_that_its_past_results_have_changed(
    run_study, past, tmp_path, name
):
    for offset in (-10.0, -20.0):
        past(line(offset))
        (tmp_path / "run #2.csv").write_bytes((tmp_path / "past/evaluations.csv").read_bytes())
        keys = {"problems": [line()], "strategies": ["random"], "budget": 1, "seeds": 1}
        best = run_study(start_from=name, **keys).runs["best"].item()
        assert offset <= best <= offset + 1


def test_an_emulator_of_a_folder_gives_each_seed_a_draw_as_that_of_a_file_does(
    run_study, past, tmp_path
):
    past(line())
    (tmp_path / "e.toml").write_text(EMULATED)
    results = run_study(problems=["e.toml"], strategies=["random"], budget=1, seeds=1)
    assert results.stored.manifest.problems["e"].drawn


def test_cheaper_levels_are_left_out_for_a_problem_that_has_no_fidelity(past, tmp_path):
    def both(oracle, rng):
        while True:
            oracle.evaluate(rng.random(1), level="coarse")
            oracle.evaluate(rng.random(1))

    def function(d):
        return {"y": d["x"] - 10 * (d["mesh"] == "coarse")}

    mesh = sb.Variable("mesh", fidelity={"coarse": 1, "fine": 4})
    past(levelled := sb.Problem("p", [X, mesh], OUTPUTS, function, cheap=True), both)
    table, notes = read_table(tmp_path / "past"), []
    finished, _ = read_runs(line(), table, notes.append)
    assert finished["y"].tolist() == finished["x"].tolist()
    assert "8 of 16 rows at a cheaper level of mesh" in notes[0]
    assert len(read_runs(levelled, table)[0]["y"]) == 16
    (tmp_path / "e.toml").write_text(EMULATED)
    assert sb.problem(tmp_path / "e.toml").evaluate({"x": [0.5]})["y"][0] == pytest.approx(0.5)


@pytest.mark.parametrize("given", [{}, {"misfit": [np.nan, 9.0, np.nan]}])
def test_a_misfit_that_a_row_lacks_is_worked_out_from_its_outputs(given):
    outputs = [sb.Output("misfit", "min"), sb.Output("a")]
    problem = sb.Problem("p", [X], outputs, derived={"misfit": sb.Match({"a": 1})})
    table = pd.DataFrame({"x": [0.1, 0.2, 0.3], "a": [3, 4, np.nan], **given})
    finished, running = read_runs(problem, table)
    assert (finished["misfit"].tolist(), running["x"].tolist()) == ([4, 9], [0.3])


def test_suggest_takes_a_table_that_lacks_another_derived_output():
    outputs = [*OUTPUTS, sb.Output("twice")]
    problem = sb.Problem("p", [X], outputs, derived={"twice": lambda found: 2 * found["y"]})
    assert len(sb.suggest(problem, pd.DataFrame({"x": [0.1], "y": [1.0]}))) == 1
