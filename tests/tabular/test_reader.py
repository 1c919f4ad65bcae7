import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from surrobench.core.errors import InputError
from surrobench.tabular import cells as table_cells
from surrobench.tabular import reader
from surrobench.tabular.columns import numbers
from surrobench.tabular.export import to_csv
from surrobench.tabular.reader import read_table

PLAIN = "x,y,kind\n1.5,1200.25,steel\n-2,3,alu\n"
EXPECTED = {"x": [1.5, -2], "y": [1200.25, 3], "kind": ["steel", "alu"]}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", " ").replace(".", ","),
        PLAIN.replace("\n", ",\n") + ",,,\n\n",
        "Runs of March, by Ada\n\nRows:,2\n" + PLAIN,
        "sep=,\n" + PLAIN,
        PLAIN.replace("kind\n", "kind\n[mm],-,\n"),
        "inputs,,labels\n" + PLAIN,
        "# written by a solver today\n# " + PLAIN.replace(",", " ") + "# the end\n",
        ",x,y,kind\n,1.5,1200.25,steel\n\n,x,y,kind\n,-2,3,alu\n",
        'x,y,kind\n"1.5","1,200.25","steel"\n−2,0.3D+01,alu\n',
        'x,y,kind\n"1,5","1.200,25",steel\n-2,3,alu\n',
        "x;y;kind\n1,5;1\u202f200,25;steel\n-2;3;alu\n",
    ],
)
def test_every_spelling_gives_the_same_table(read, text):
    assert read(text).to_dict("list") == EXPECTED


def test_without_a_header_columns_are_numbered_and_no_row_is_lost(read):
    table = read("A title\n1 2.5 steel\n\n3 4 alu\n")
    assert table.to_dict("index") == {
        2: {"1": 1, "2": 2.5, "3": "steel"},
        4: {"1": 3, "2": 4, "3": "alu"},
    }


def test_a_header_of_column_numbers_is_told_from_data(read):
    assert read("0,1,2\n0.5,1.5,2\n3,4.5,5\n").shape == (2, 3)
    assert read("run,0.5,1\n1,2,3\n4,5,6\n").shape == (2, 3)
    assert read("#DIV/0!,2.5,1\n1,2,3\n4,5,6\n").shape == (3, 3)
    assert read("1,2,3\n4,5,6\n7,8,9\n").shape == (3, 3)


def test_header_only_is_an_empty_frame(read):
    table = read("x,wall thickness,y\n")
    assert table.empty
    assert list(table) == ["x", "wall thickness", "y"]


def test_rows_that_await_their_outputs_are_kept(read):
    table = read("x,f,g\n1\n2,,\n3,4,n/a\n")
    np.testing.assert_array_equal(table, [[1, np.nan, np.nan], [2, np.nan, np.nan], [3, 4, np.nan]])


@pytest.mark.parametrize("line", [2, 3, 4])
def test_a_stray_word_is_named_only_when_its_column_is_used(read, line):
    rows = ["x,y", "1,2", "3,4", "5,6"]
    rows[line - 1] = "7,oops"
    table = read("\n".join(rows))
    assert len(numbers(table["x"])) == 3
    with pytest.raises(InputError, match=f"row {line}, column 'y': 'oops'"):
        numbers(table["y"])


def test_labels_stay_as_written(read):
    assert read("k,y\nNA,1\n007,2\nEU,3\nUS,4\n")["k"].tolist() == ["NA", "007", "EU", "US"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1;1,234\n2;5,678\n", "row 2, column 'y': '1,234' could have"),
        ("x;y\n0,5;1.234\n2;5.678\n", "row 2, column 'y': '1.234' could have"),
        ("x,y\n1,2\n1,5,2\n3,4\n", "row 3 has 3 cells, not 2"),
        ("x y z\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "row 3 has 2 cells, not 3; write NaN"),
        ('x,y\n1,"open\n2,b\n', "row 2: a quotation mark"),
        ("k,x,y\na,1,2.5\nb,2,1\nc,3,4\nd,5,1\nSum,11,8.5\n", "row 6 holds the totals"),
        ("", "empty"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=rf"t\.csv: .*{message}"):
        read(text)


def test_one_certain_thousands_mark_settles_its_column(read):
    assert read("x;y\n0.5;1,250.5\n1;15,300\n2;2,400\n")["y"].tolist() == [1250.5, 15300, 2400]
    assert read("x;y\n0,5;1.250.000\n1;15.300\n")["y"].tolist() == [1_250_000, 15300]
    assert read("x;y\n1;1.250,125\n2;3,125\n")["y"].tolist() == [1250.125, 3.125]


def test_the_last_point_of_a_design_is_not_taken_for_totals(read):
    assert len(read("a,b\n-1,-1\n1,-1\n-1,1\n1,1\n0,0\n")) == 5
    assert len(read("a,b\n0,0\n0,0\n1,0\n0,1\n1,1\n")) == 5


def test_one_mistyped_mark_does_not_rescale_its_column(read):
    with pytest.raises(InputError, match="row 4"):
        numbers(read("x;y\n1;1.234\n2;2.345\n3;3,5\n4;0.25\n")["y"])


def test_limits_and_missing_files(read, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        read_table(tmp_path / "none.csv")
    monkeypatch.setattr(table_cells, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        read(PLAIN)
    monkeypatch.setattr(reader, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="larger than"):
        read(PLAIN)


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_what_is_exported_reads_back_exactly(tmp_path_factory, values):
    texts = ["=1+1", "-a", 'b, "c"', "two\nlines", "Δp"][: len(values)]
    frame = pd.DataFrame({"+x": values, "label; or so": texts, "gap": math.nan})
    file = tmp_path_factory.mktemp("export") / "t.csv"
    file.write_bytes(to_csv(frame).encode())
    pd.testing.assert_frame_equal(read_table(file).reset_index(drop=True), frame, check_exact=True)


def test_workbooks(tmp_path):
    book, file = Workbook(), tmp_path / "runs.XLSX"
    for title, rows in {
        "notes": [["Read me"]],
        "March": [[], ["Title"], [None, *EXPECTED]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for row in zip(*EXPECTED.values(), strict=True):
        sheet.append([None, *row])
    book.save(file)
    assert read_table(file).to_dict("list") == EXPECTED
    assert list(read_table(file).index) == [4, 5]
    book.copy_worksheet(sheet)
    book.save(file)
    with pytest.raises(InputError, match=r"runs\.XLSX#March"):
        read_table(file)
    assert read_table(f"{file}#March").to_dict("list") == EXPECTED
    file.write_text(PLAIN)
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(file)


def test_public_tables(public_data):
    tables = {file.name: read_table(file) for file in (public_data / "tables").iterdir()}
    assert tables["airfoil_self_noise.dat"].shape == (1503, 6)
    assert tables["ENB2012_data.xlsx"].shape == (768, 10)
    yachts = [table.to_numpy() for name, table in tables.items() if name.startswith("yacht")]
    assert yachts[0].sum() == pytest.approx(6436.414)
    assert [np.array_equal(yachts[0], other) for other in yachts] == [True] * 3
