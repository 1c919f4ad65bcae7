import math

import pandas as pd
import pytest

from surrobench.report.digits import column, number
from surrobench.report.table import MAX_ROWS, Table


def table(frame, **keys):
    return Table("t", "Title", "Caption.", pd.DataFrame(frame), **keys)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.12345, "0.123"), (999.7, "1000"), (45678.9, "45679"), (1.0001e-7, "1e-7"), (-0.0, "0")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_close_values_get_the_digits_that_part_them():
    assert column(pd.Series([0.39789, 0.39791, 0.398])) == ["0.397890", "0.397910", "0.398000"]
    assert column(pd.Series([0.5, 0.25, math.inf, math.nan])) == ["0.500", "0.250", "∞", "–"]


def test_best_is_bold_and_worst_italic_within_each_group():
    frame = {"set": list("aaabb"), "x": [2, 1, 3, 7, 7]}
    made = table(frame, better={"x": "max"}, within=["set"], marks={"x": ["†", "", "", "", ""]})
    cells = [line.split("|")[2].strip() for line in made.to_markdown().splitlines()[2:7]]
    assert cells == ["2†", "*1*", "**3**", "7", "7"]
    assert r"a & \textbf{3} \\" in made.to_latex()
    assert r"a & \textit{1} \\" in made.to_latex()


def test_text_stays_text():
    made = table({"name": ["=1+1", "<b>|$x$", "\x1b[2J\n"]})
    assert "'=1+1" in made.to_csv()
    assert r"&lt;b&gt;\|\$x\$" in made.to_markdown()
    assert "\x1b" not in made.to_text()
    assert len(made.to_text().splitlines()) == 4


def test_csv_keeps_every_row_and_digit():
    made = table({"x": [1 / 3] * 100})
    assert len(made.rows) == MAX_ROWS
    assert "48 of 100 rows" in made.to_markdown()
    assert made.to_csv().count(repr(1 / 3)) == 100


def test_a_value_and_its_bounds_get_the_same_digits():
    made = table({"value": [0.01527, 0.01528], "low": [0.01526, 0.002]}, alike=["value", "low"])
    assert [cell.text for cell in made.rows[0]] == ["0.01527", "0.01526"]
