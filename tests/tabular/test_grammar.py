"""One grammar of numbers serves tables and what a solver prints."""

import math

import pytest

from surrobench.core.errors import InputError
from surrobench.processes.program import CallFailed
from surrobench.simulators.deck import Pick
from surrobench.tabular.reader import read_table


@pytest.fixture
def pick(tmp_path):
    def pick(log, pattern="y ={number}", **keys):
        (tmp_path / "log").write_text(log, encoding="utf-8")
        return Pick(pattern, "log", **keys).read("y", tmp_path)

    return pick


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2.0D0", 2), ("1.5 E+03", 1500), ("1.5-100", 1.5e-100), ("−2.5e−1", -0.25),
        ("1'234.5", 1234.5), ("1.#INF", math.inf), ("-1.#INF00e+000", -math.inf),
        ("-1.#IND00", math.nan), ("1.#QNAN", math.nan), ("nan", math.nan), ("1q2", 100),
    ],
)  # fmt: skip
def test_tables_and_logs_agree(pick, tmp_path, text, value):
    (tmp_path / "t.csv").write_text(f"x,y\n1,{text}\n2,3\n", encoding="utf-8")
    expected = pytest.approx(value, nan_ok=True, abs=0)
    assert read_table(tmp_path / "t.csv")["y"].iloc[0] == expected
    assert pick(f"y = 7\ny = {text}\n") == expected


@pytest.mark.parametrize("pattern", ["y ={number}", r"y = ([\d.E+-]+)"])
@pytest.mark.parametrize(
    "text",
    ["12,5", "1,234.5", "1,5E+03", "1.234,5", "1 234.5", "1.2.3", "1.5E+", "1:30", "2x10^3", "3/4"],
)
def test_a_prefix_is_never_the_answer(pick, pattern, text):
    with pytest.raises(CallFailed, match=r"^not a number"):
        pick(f"y = 7\ny = {text}\n", pattern)


def test_an_earlier_iteration_does_not_stand_in_for_a_refused_number(pick):
    with pytest.raises(CallFailed, match="one number or two"):
        pick("y = 13 MPa\ny = 12,5 MPa\n", "y ={number} MPa")


@pytest.mark.parametrize(
    ("pattern", "log", "value"),
    [
        ("y ={number}", "y = 1.5E+03MPa", 1500),
        ("y ={number}", "y = 12, z = 5", 12),
        ("y ={number}", "y = 1.5,2.5", 1.5),
        ("y ={number}", "y = 1.500,2.5", 1.5),
        ("y ={number}", "y = 2.5.", 2.5),
        ("y ={number}", "y = 3 1200", 3),
        ("y ={number},", "y = 12,5", 12),
        (r"y ={number}\s", "y = 12 345", 12),
        (r"y = ([-+\d., E]+)", "y = 12,5", 12.5),
        (r"y = ([-+\d., E]+)", "y = 1,5E+03 MPa", 1500),
        (r"y = ([-+\d., E]+)", "y = 1,234.5", 1234.5),
    ],
)
def test_the_pattern_says_where_a_number_ends(pick, pattern, log, value):
    assert pick(log, pattern) == value


def test_the_first_match_may_be_taken(pick):
    assert (pick("y = 1\ny = 2\n", match="first"), pick("y = 1\ny = 2\n")) == (1, 2)
    with pytest.raises(InputError, match="'first' or 'last'"):
        pick("", match="second")
