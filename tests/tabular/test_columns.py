import io

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.tabular.columns import read_designs, read_runs
from surrobench.tabular.export import file_name, to_csv
from surrobench.tabular.records import read_records

PROBLEM = sb.Problem(
    "p",
    [sb.Variable("t", 0, 2), sb.Variable("metal", choices=("Steel", "tin"))],
    [sb.Output("y", "min")],
    lambda d: {"y": d["t"] * np.where(d["metal"] == "Steel", 2, 3)},
)


def test_letter_case_is_forgiven_and_no_column_is_lost():
    table = PROBLEM.evaluate(pd.DataFrame({"T ": [1, 2], "metal": ["steel", "tin"], "y": [7, 8]}))
    assert table[["t", "y", "y (given)"]].to_numpy().tolist() == [[1, 2, 7], [2, 6, 8]]


@pytest.mark.parametrize(
    ("cell", "message"), [("n/a?", "not a number"), (5, "outside 0 to 2"), (None, "empty")]
)
def test_a_bad_cell_is_named(cell, message):
    with pytest.raises(sb.InputError, match=f"row 7, column 't'.*{message}"):
        PROBLEM.evaluate(pd.DataFrame({"t": [1, cell], "metal": "tin"}, index=[6, 7]))


def test_running_rows_are_told_from_failed_ones():
    table = pd.DataFrame(
        {
            "t": [0.1, 0.2, 0.3],
            "metal": "tin",
            "y": [1, None, None],
            "failure": [None, "hung", None],
        }
    )
    finished, running = read_runs(PROBLEM, table)
    assert finished["y"] == pytest.approx([1, np.nan], nan_ok=True)
    assert running["t"].tolist() == [0.3]


def test_text_stays_text_in_a_spreadsheet_and_a_file_name():
    back = pd.read_csv(io.StringIO(to_csv(pd.DataFrame({"=a": ["=1+1", "ok"], "n": [-1, 2]}))))
    assert back.to_dict("list") == {"'=a": ["'=1+1", "ok"], "n": [-1, 2]}
    names = [file_name(each) for each in ("../x", "x", "X", "Δp", "p", "", "a_b & c%")]
    assert len(set(names)) == len(names)
    assert all(name and "/" not in name and "." not in name for name in names)


def test_names_that_look_like_numbers_are_found_unless_two_look_alike():
    def evaluate(*choices):
        variables = [sb.Variable("alloy", choices=choices)]
        problem = sb.Problem("p", variables, [sb.Output("y")], lambda d: {"y": [1, 2]})
        return problem.evaluate(pd.DataFrame({"alloy": [1.1, 6061]}))["alloy"].tolist()

    assert evaluate("1.10", "6061", "tin") == ["1.10", "6061"]
    with pytest.raises(sb.InputError, match="more than one"):
        evaluate("1.10", "6061", "1.1")


def test_one_spelling_rule_serves_designs_new_rows_and_records():
    table = pd.DataFrame({"t": [0.5, 1, 2, 1], "metal": ["Steel", " STEEL.", "tin", "Steel"]})
    expected = ["Steel", "Steel", "tin", "Steel"]
    assert read_designs(PROBLEM, table)["metal"].tolist() == expected
    assert read_records(table, {"metal": {}}, ["t"]).columns["metal"].tolist() == expected
    new = read_designs(PROBLEM, pd.DataFrame({"t": [9, None], "metal": ["TIN", "zinc"]}), gaps=True)
    assert new["metal"].tolist() == ["tin", None]
    assert new["t"] == pytest.approx([9, np.nan], nan_ok=True)
