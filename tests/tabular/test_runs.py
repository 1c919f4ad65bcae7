"""Which rows of a table are results, and which columns are inputs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.tabular.columns import read_runs
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import read_records
from surrobench.tabular.rest import other_columns

PROBLEM = sb.Problem(
    "p",
    [sb.Variable("x", 0, 1)],
    [sb.Output("f", "min"), sb.Output("g", high=3)],
    lambda d: {"f": (d["x"] - 0.3) ** 2, "g": 2 + d["x"]},
)


def runs(rows=30):
    x = np.random.default_rng(0).random(rows)
    return pd.DataFrame({"x": x, "f": (x - 0.3) ** 2, "g": 2 + x})


def failures(table, **keys):
    """The failed rows, once both readers are seen to agree on them."""
    finished, _ = read_runs(replace(PROBLEM, **keys), table)
    failed = np.flatnonzero(np.isnan(finished["f"]) & np.isnan(finished["g"])).tolist()
    assert np.flatnonzero(~read_records(table, {"x": {}}, "fg", **keys).kept).tolist() == failed
    return failed


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("failure", "N", "Y"), ("Failure", "F", "T"), ("FAILED", 0, 137),
        ("failure", "OK", "crashed"),
        ("failure", None, "exit code: 3, see log"), ("failure", "FALSCH", "WAHR"),
        ("state", "COMPLETE", "FAIL"), ("state", "COMPLETE", "PRUNED"),
        ("Status", "Converged", "NOT_CONVERGED"), ("converged", True, False),
    ],
)  # fmt: skip
def test_flags_in_any_spelling(column, good, bad):
    assert failures(runs(4).assign(**{column: [good, bad, good, good]})) == [1]


@pytest.mark.parametrize(
    ("column", "good", "odd"),
    [("failure", "no", "maybe"), ("failure", 0, 0.7), ("status", "done", "odd"), ("state", 0, 1)],
)
def test_a_flag_that_cannot_be_placed_is_named(column, good, odd):
    with pytest.raises(sb.InputError, match=f"column '{column}': .* is not a known flag"):
        failures(runs(3).assign(**{column: [good, odd, good]}))


def test_a_running_trial_has_no_result_yet():
    table = runs(3).assign(state=["COMPLETE", "RUNNING", "waiting"])
    assert read_runs(PROBLEM, table)[1]["x"].tolist() == table["x"][1:].tolist()
    assert read_records(table, {"x": {}}, "f").kept.tolist() == [True, False, False]


def test_an_input_called_state_is_no_flag():
    table = runs(4).assign(state=["solid", "failed"] * 2)
    assert read_records(table, {"state": {}}, "f").kept.all()


@pytest.mark.parametrize(("column", "value"), [("f", 1e30), ("g", -9.999e25), ("g", 3.4e38)])
def test_a_penalty_fails_its_whole_row(column, value):
    table = runs()
    table.loc[4, column] = value
    assert failures(table) == [4]


def test_infinity_or_a_penalty_in_an_unused_output_fails_a_run_as_it_does_a_call():
    problem = replace(PROBLEM, outputs=[*PROBLEM.outputs, sb.Output("h")], failed_values=[-1])
    finished, _ = read_runs(problem, runs(4).assign(h=[1, -1, 2, 3], g=[1, 2, np.inf, 2]))
    assert np.isnan(finished["f"]).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("columns", "rows", "value"),
    [("fg", [1, 5, 9], -1), ("g", [1, 5, 9], -1), ("f", [7], 1000), ("g", [2, 3], 999.9)],
)
def test_a_smaller_penalty_is_asked_about(columns, rows, value):
    table = runs()
    table.loc[rows, list(columns)] = value
    where = ", ".join(map(str, rows))
    with pytest.raises(sb.InputError, match=rf"\(row {where}\).*--failed-value {value}\. "):
        failures(table)
    assert failures(table, failed_values=[value]) == rows
    assert failures(table, failed_values=[1e30]) == []


def test_one_value_in_every_output_is_asked_about_even_within_their_range():
    table = runs().assign(f=lambda t: 10 * t["x"] - 5, g=lambda t: 3 - 9 * t["x"])
    table.loc[[3, 4, 8], ["f", "g"]] = -1
    with pytest.raises(sb.InputError, match="--failed-value -1"):
        failures(table)


@pytest.mark.parametrize(
    "real",
    [
        lambda x: np.maximum(x - 0.6, 0), lambda x: np.minimum(2 * x, 1), lambda x: 1.0 * (x > 0.5),
        lambda x: np.floor(8 * x) - 1, lambda x: 10 ** (12 * x), lambda x: 10 ** np.rint(12 * x),
        lambda x: np.maximum(4 * x - 2, -1), lambda x: 0 * x,
    ],
)  # fmt: skip
def test_real_plateaus_levels_and_heavy_tails_pass(real):
    assert failures(runs().assign(f=lambda t: real(t["x"]), g=lambda t: real(t["x"]))) == []


def test_rounded_outputs_that_agree_by_chance_pass():
    f, g = np.random.default_rng(0).normal(1, 1, (2, 3000)).round(1)
    assert failures(runs(3000).assign(f=f, g=g)) == []


@pytest.mark.parametrize(("lacks", "has"), ["fg", "gf"])
def test_a_row_that_lacks_one_output_keeps_the_other(lacks, has):
    table = runs(5)
    table.loc[2, lacks] = None
    finished, running = read_runs(PROBLEM, table)
    assert np.isnan(finished[lacks]).tolist() == [False, False, True, False, False]
    assert (finished[has].tolist(), len(running["x"])) == (table[has].tolist(), 0)


@pytest.mark.parametrize(
    ("keys", "cells", "read"),
    [
        ({"choices": (1, 2.18, 4)}, [1, 2.2, 3, 4], [1, 2.18, 4]),
        ({"choices": ("tin", "zinc")}, ["tin", "Zinc", "lead", "tin"], ["tin", "zinc", "tin"]),
        ({"low": 1, "high": 9, "type": "integer"}, [1, 1.9999, 2.5, 4], [1, 2, 4]),
    ],
)
def test_an_off_list_value_is_a_rounded_one_or_is_left_out_by_name(keys, cells, read, capsys):
    problem = replace(PROBLEM, variables=[sb.Variable("c", **keys)])
    table = runs(4).assign(c=cells)
    finished, _ = read_runs(problem, table)
    assert (finished["c"].tolist(), finished["f"].tolist()) == (read, table["f"].drop(2).tolist())
    assert f"Left out 1 of 4 rows whose c, such as {cells[2]!r}" in capsys.readouterr().err
    with pytest.raises(sb.InputError, match="no row is a design"):
        read_runs(problem, table.loc[[2]])


@pytest.mark.parametrize(
    ("make", "what"),
    [
        (lambda t: np.delete(np.arange(1, 32), 7), "a counter"),
        (lambda t: 1000 + 3 * np.arange(30) + np.arange(30) % 2, "a counter"),
        (lambda t: np.random.default_rng(1).permutation(30), "a counter"),
        (lambda t: (t["f"] + 273.15).round(3), "a copy of the output 'f'"),
        (lambda t: 20 * np.log10(t["f"]), "a copy of the output 'f'"),
    ],
)
def test_rest_stops_at_a_column_that_would_leak(make, what):
    table = runs().drop(columns="g").assign(k=make)
    with pytest.raises(sb.InputError, match=f"column 'k' looks like {what}.*--inputs 'x'"):
        other_columns(table, ["f"])


def test_rest_takes_true_inputs_and_no_flag_or_row_number():
    table = runs().drop(columns="g").assign(run=range(30), level=np.arange(30) // 6, Status="ok")
    assert other_columns(table.assign(z=np.linspace(0, 1, 30)), ["f"]) == ["x", "level", "z"]


def test_a_results_folder_is_a_table_of_its_paid_calls(run_study, tmp_path):
    from surrobench.tabular.export import to_csv

    def function(d):
        return PROBLEM.function(d) | {
            "failure": ["no mesh, cell 7" * (x > 0.8) for x in d["x"].tolist()]
        }

    exact = replace(PROBLEM, function=function, cheap=True)
    noisy = replace(exact, name="noisy", noise=0.1)
    twins = [{"name": "random", "label": each} for each in "ab"]
    calls = run_study(problems=[exact, noisy], strategies=twins, budget=12, seeds=1).evaluations
    folder = tmp_path / "results"
    (folder / "evaluations.csv").write_text(to_csv(pd.concat([calls, calls.assign(method="c")])))
    with pytest.raises(sb.InputError, match=r"the problems p, noisy; name one.*results#p"):
        read_table(folder)
    with pytest.raises(sb.InputError, match="did you mean 'noisy'"):
        read_table(f"{folder}#noisey")
    table, paid = read_table(f"{folder}#p"), calls.query("problem == 'p'").drop_duplicates("x")
    assert table["x"].tolist() == paid["x"].tolist()
    assert failures(table) == np.flatnonzero(paid["x"] > 0.8).tolist() != []
    assert len(read_table(f"{folder}#p", shared_calls_once=False)) == 48
    assert other_columns(read_table(f"{folder}#noisy"), ["f"]) == ["x"]
    assert other_columns(read_table(folder / "evaluations.csv"), ["f", "g"], ["f"]) == ["x"]
    with pytest.raises(sb.InputError, match=r"no evaluations\.csv"):
        read_table(tmp_path)


def test_fit_and_emulators_leave_out_listed_failures_and_off_list_rows(command, tmp_path):
    table = runs().assign(c=[1, 2] * 14 + [1, 1.5])
    table.loc[[1, 5, 9], ["f", "g"]] = -1
    table.to_csv(tmp_path / "t.csv", index=False)
    words = [
        "fit",
        "t.csv",
        "--inputs",
        "x",
        "--outputs",
        "g",
        "--surrogates",
        "linear",
        "--jobs",
        1,
    ]
    assert command(*words)[0] == 2
    status, _, told = command(*words, "--failed-value", "-1")
    assert (status, "3 of 30 rows with a penalty value" in told) == (0, True)
    (tmp_path / "p.toml").write_text(
        'table = "t.csv"\nsurrogate = "linear"\nfailed_values = [-1]\n'
        '[variables]\nx = {}\nc.choices = [1, 2]\n[objectives]\ng = "min"\n'
    )
    emulated = sb.problem(tmp_path / "p.toml")
    assert emulated.evaluate({"x": [0.5], "c": [1]})["g"][0] == pytest.approx(2.5)
    assert "1 of 30 rows whose c" in " ".join(emulated.notes)
