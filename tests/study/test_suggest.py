import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

import surrobench as sb
from surrobench.cli import app
from surrobench.core.errors import InputError
from surrobench.study.suggest import suggest

DECLARED = """
[variables]
x = { low = 0, high = 10 }
metal = { choices = ["steel", "brass"] }
[objectives]
gain = "max"
[constraints]
load = { min = 100, max = 160 }
"""


def simulate(frame):
    x, brass = frame["x"], frame["metal"] == "brass"
    return frame[["x", "metal"]].assign(gain=50 - (x - 8) ** 2 + 5 * brass, load=100 + 10 * x)


@pytest.fixture
def problem(tmp_path):
    (tmp_path / "p.toml").write_text(DECLARED)
    return tmp_path / "p.toml"


@pytest.fixture
def runs():
    return simulate(pd.DataFrame({"x": np.linspace(0, 10, 12), "metal": ["steel", "brass"] * 6}))


def test_a_short_table_gets_the_rest_of_the_design_that_a_study_would_run(tmp_path):
    strategy = {"name": "ei", "design_size": 7}
    study = sb.Study(problems=["branin"], strategies=[strategy], budget=7, seeds=[3])
    design = sb.run(study, tmp_path, jobs=1, report=False, quiet=True).evaluations
    names = [each.name for each in sb.problem("branin").variables]
    first = suggest("branin", None, 3, strategy=strategy, seed=3)
    assert first.equals(design[names][:3])
    rest = suggest("branin", design.iloc[[5, 0, 2]].round(3), 4, strategy=strategy, seed=3)
    np.testing.assert_array_equal(rest[names], design[names].iloc[[1, 3, 4, 6]])


def test_asking_and_telling_finds_the_constrained_maximum(problem):
    table = pd.DataFrame()
    for _ in range(8):
        table = pd.concat([table, simulate(suggest(problem, table, 2))], ignore_index=True)
    assert not table.duplicated().any()
    assert table.query("load <= 160")["gain"].max() == pytest.approx(51, abs=0.1)


@pytest.mark.parametrize("surrogate", ["gp", "rbf"])
@pytest.mark.parametrize("strategy", ["ei", "ifr", "nec"])
def test_predictions_are_in_the_users_units_and_signs(problem, runs, strategy, surrogate):
    designs = suggest(problem, runs, 2, strategy=strategy, surrogate=surrogate)
    truth = simulate(designs)
    assert len(designs) == 2 and "gain" not in designs
    for name in ("gain", "load"):
        low, middle, high = (designs[f"{name}_{end}"] for end in ("low", "predicted", "high"))
        assert ((low <= middle) & (middle <= high)).all()
        np.testing.assert_allclose(middle, truth[name], rtol=0.05)


def test_running_and_failed_rows_are_not_proposed_again(tmp_path):
    file = tmp_path / "p.toml"
    file.write_text("variables.k = { low = 1, high = 10, type = 'integer' }\nobjectives.y = 'min'")
    table = pd.DataFrame({"k": [1, 2, 3, 4, 7, 8, 9, 10], "failure": [None] * 7 + ["crashed"]})
    table["y"] = [(k - 5.2) ** 2 for k in table["k"][:7]] + [None]
    assert suggest(file, table)["k"].tolist() == [5]
    table.loc[8] = [5, None, None]
    assert suggest(file, table, 3)["k"].tolist() == [6]
    assert "feasible_probability" not in suggest(file, table.drop(7))  # running is not failed
    table.loc[9] = [6, None, None]
    assert suggest(file, table).empty


def test_a_match_is_worked_out_from_its_outputs(tmp_path):
    file = tmp_path / "p.toml"
    file.write_text("variables.x = { low = 0, high = 1 }\nobjectives.misfit.match.a = 0.9")
    x = np.linspace(0, 1, 8)
    assert suggest(file, pd.DataFrame({"x": x, "a": 3 * x}))["x"][0] == pytest.approx(0.3, abs=0.05)


def test_bad_input(problem, runs):
    for table, options, message in [
        (runs.rename(columns={"gain": "gian"}), {}, "did you mean 'gian'"),
        (problem.with_name("absent.csv"), {}, "absent.csv"),
        (runs, {"strategy": "random"}, "model-based"),
        (runs, {"strategy": "ehvi"}, "cannot take"),
        (runs, {"n": 0}, "n is from 1"),
    ]:
        with pytest.raises(InputError, match=message):
            suggest(problem, table, **options)


@pytest.mark.parametrize("text", ["", "x,metal,gain,load\n"])
def test_the_command_starts_from_an_empty_table(problem, text):
    (table := problem.with_name("runs.csv")).write_text(text)
    result = CliRunner().invoke(app, ["suggest", str(problem), str(table), "-n", "10"])
    designs = pd.read_csv(io.StringIO(result.stdout))
    assert list(designs) == ["x", "metal"]
    assert sorted(designs["x"].astype(int)) == list(range(10))  # a Latin hypercube


def test_equal_outputs_give_no_interval():
    runs = pd.DataFrame({"x1": range(8), "x2": [3, 9, 1, 14, 6, 11, 0, 7], "f": 5.0})
    row = sb.suggest("branin", runs).iloc[0]
    assert row["f_predicted"] == 5
    assert row[["f_low", "f_high"]].isna().all()


def bowls(tmp_path, more=""):
    """A problem file, and 14 runs of two bowls f and h."""
    file = tmp_path / "p.toml"
    file.write_text(
        "variables.x = { low = 0, high = 1 }\nvariables.y = { low = 0, high = 1 }\n"
        f"objectives.f = 'min'\n{more}"
    )
    return file, two_bowls(suggest(file, None, 14))


def two_bowls(frame):
    x, y = frame["x"], frame["y"]
    return frame[["x", "y"]].assign(f=(x - 0.6) ** 2 + (y - 0.4) ** 2, h=x**2 + (y - 1) ** 2)


@pytest.mark.parametrize("strategy", ["ei", "ifr", "nec", "refine", "turbo"])
def test_a_batch_near_the_optimum_holds_no_near_duplicates(tmp_path, strategy):
    file, runs = bowls(tmp_path)
    designs = suggest(file, runs, 4, strategy=strategy, budget=14)[["x", "y"]]
    assert len(designs) == 4 and pdist(designs).min() > 0.01
    assert two_bowls(designs)["f"].min() < 0.01


def test_a_design_that_is_running_gets_no_near_duplicate(tmp_path):
    file, runs = bowls(tmp_path)
    first = suggest(file, runs)[["x", "y"]]
    second = suggest(file, pd.concat([runs, first], ignore_index=True))[["x", "y"]]
    assert pdist(pd.concat([first, second]))[0] > 0.01


@pytest.mark.parametrize(
    "more", ["objectives.h = 'min'", "constraints.h = { min = 0.3, max = 0.6 }"]
)
def test_a_row_that_lacks_one_output_trains_the_other_model(tmp_path, more):
    file, runs = bowls(tmp_path, more)
    # No row has both outputs, so each model can only have learnt from partial rows.
    runs = pd.concat([runs.assign(f=np.nan), runs.assign(h=np.nan)], ignore_index=True)
    designs = suggest(file, runs, 2)
    for name, truth in two_bowls(designs)[["f", "h"]].items():
        np.testing.assert_allclose(designs[f"{name}_predicted"], truth, atol=0.01)
    assert ("feasible_probability" in designs) == ("constraints" in more)  # none has failed


def test_a_failed_value_is_a_failed_run(tmp_path):
    file, runs = bowls(tmp_path)
    runs.loc[[2, 5], "f"] = [-1, -9]
    runs.to_csv(table := tmp_path / "runs.csv", index=False)
    arguments = ["suggest", str(file), str(table), "--failed-value", "-1", "--failed-value", "-9"]
    printed = pd.read_csv(io.StringIO(CliRunner().invoke(app, arguments).stdout))
    flagged = runs.assign(failure=np.where(runs["f"] < 0, "crashed", ""))
    pd.testing.assert_frame_equal(printed, suggest(file, flagged), atol=1e-4)
    assert suggest(file, runs, failed_values=[-1, -9]).equals(suggest(file, flagged))


def test_the_command_with_no_table_fills_the_space(problem):
    result = CliRunner().invoke(app, ["suggest", str(problem), "-n", "4"])
    designs = pd.read_csv(io.StringIO(result.stdout))
    assert sorted(designs["x"] // 2.5) == [0, 1, 2, 3] and not result.stderr


@pytest.mark.parametrize(("surrogate", "least"), [("gp", 0.9), ("rbf", 0.85)])
def test_intervals_hold_at_the_suggested_designs(surrogate, least):
    problem, inside = sb.problem("hartmann6"), []
    names, output = [each.name for each in problem.variables], problem.outputs[0].name
    for seed in range(8):
        table = problem.evaluate(sb.suggest(problem, None, 25, seed=seed))
        new = sb.suggest(problem, table, 4, surrogate=surrogate, seed=seed)
        truth = problem.evaluate(new[names])[output]
        inside += list(truth.between(new[f"{output}_low"], new[f"{output}_high"]))
    assert np.mean(inside) >= least


def test_a_problem_written_as_an_entry_keeps_its_options():
    assert list(sb.suggest({"name": "zdt1", "dimension": 3}, n=2)) == ["x1", "x2", "x3"]


def test_repeats_that_differ_show_noise_without_a_declaration(tmp_path):
    file, runs = bowls(tmp_path)
    runs = pd.concat([runs, runs[:2]], ignore_index=True)
    noisy = runs.assign(f=runs["f"] + np.random.default_rng(0).normal(0, 0.05, len(runs)))
    declared = sb.problem(str(file), noisy=True)
    pd.testing.assert_frame_equal(suggest(file, noisy), suggest(declared, noisy))
    assert not suggest(file, runs).equals(suggest(declared, runs))
