"""Tables as solvers export them."""

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from surrobench.core.errors import InputError
from surrobench.tabular.reader import read_table
from surrobench.tabular.values import need_column, numbers

ROWS = [[0.4634, 0.8607, 0.230904], [0.5611, 0.4322, 0.00255], [0.8349, 0.3269, 0.060522]]
NAMED = ["x (m)", "y (m)", "T (K)"]


def data(separator, numbered=False):
    rows = [[i, *row] if numbered else row for i, row in enumerate(ROWS)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.txt").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.txt")

    return read


@pytest.mark.parametrize(
    ("above", "separator", "names"),
    [
        ("% Model:  a.mph\n% Version:  COMSOL 6.0\n% x (m)     y (m)     T (K)\n", "     ", NAMED),
        ("% Model,plate.mph\n% x (m),y (m),T (K)\n", ",", NAMED),
        ("% Description,heat,steady\n% x (m),y (m),T (K)\n", ",", NAMED),
        ("% written by Octave\n% x (m) y (m) T (K)\n", "\t", NAMED),
        ("%x y f\n", " ", "xyf"),
        ("x   y   f\n", "\t", "xyf"),
        ("x (m)\ty (m)\tT (K)\n", "  ", NAMED),
        ("# x y f\n", ",", "xyf"),
        ("#\tx\ty\tf\n", "\t", "xyf"),
        ("# x y f\n# mm mm K\n", " ", "xyf"),
        ("# x y f\nmm mm K\n", " ", "xyf"),
        ("x,y,f\nmm,1,K\n", ",", "xyf"),
        ("x,y,f\n,,K\n", ",", "xyf"),
        ("x;y;f\n1;1;kg/m^3\n", ";", "xyf"),
        ("x y f\nmm 1 K\n--- --- ---\n", " ", "xyf"),
        ("% carbon,y,f\nmm,1,K\n", ",", ["% carbon", "y", "f"]),
    ],
)
def test_the_names_are_found_and_no_row_is_lost(read, above, separator, names):
    table = read(above + data(separator))
    assert (list(table), table.to_numpy().tolist()) == (list(names), ROWS)


@pytest.mark.parametrize(("header", "separator"), [("#, x, y, f", ", "), ("# x y f", "  ")])
def test_a_hash_in_the_corner_names_the_row_numbers(read, header, separator):
    table = read(f"{header}\n{data(separator, numbered=True)}")
    assert list(table) == ["#", "x", "y", "f"]
    assert table[list("xyf")].to_numpy().tolist() == ROWS


def test_a_pasted_code_fence_is_no_row(read):
    assert read(f"```csv\nx,y,f\n{data(',')}```\n").to_numpy().tolist() == ROWS


def test_a_name_is_found_with_or_without_its_percent_sign(read):
    assert need_column(read("% x (m),y (m),T (K)\n" + data(",")), "x (m)") == "% x (m)"


def test_a_first_run_that_failed_is_not_taken_for_units(read):
    assert read("a,b,f\n1,1,failed\n1,2,3\n2,1,4\n2,2,5\n")["f"].tolist() == ["failed", 3, 4, 5]


def test_a_vector_is_a_column_a_component(read):
    table = read(
        "# Forces\n# Time      forces(pressure viscous)\tmoments(pressure viscous)\n"
        "0      \t((1 2 3) (4 5 6)) ((7 8 9) (10 11 12))\n"
        "1      \t((2 2 3) (4 5 6)) ((7 8 9) (10 11 0.5))\n"
    )
    assert table.iloc[0].tolist() == list(range(13))
    assert table["moments_viscous_z"].tolist() == [12, 0.5]
    table = read("# Time\t(total_x total_y total_z)\n1\t(4 5 6)\n2\t(7 8 9.5)\n")
    assert table["total_y"].tolist() == [5, 8]
    table = read('a,U,plies\n1,"[0.5, 2]",(0 90)\n2,"[1.5, 3]",(0 45)\n3,,(0 90)\n')
    assert list(table) == ["a", "U_1", "U_2", "plies"]
    np.testing.assert_array_equal(table["U_2"], [2, 3, np.nan])


@pytest.mark.parametrize("later", [2, 20])
def test_blocks_under_different_headers_are_joined_by_name(read, later):
    table = read(
        "# log\nName,P1,P2\nDP 0,1,2\nDP 1,3,4\n# parameters were added\nName,P2,P1,P3,P4,P5,P6\n"
        + "DP 2,6,5,7,8,9,10\n" * later
    )
    assert table[["P1", "P2"]].to_numpy().tolist() == [[1, 2], [3, 4]] + [[5, 6]] * later
    assert table["P3"].isna().tolist() == [True] * 2 + [False] * later


def test_numbers_above_the_header_are_not_dropped(read):
    with pytest.raises(InputError, match="rows 1 to 2 hold numbers above the header in row 3"):
        read("1,2\n3,4\na,b,c,d,e\n" + "1,2,3,4,5\n" * 9)


@pytest.mark.parametrize(("name", "cause"), [("t.mat", "MATLAB"), ("t.xls", "as .xlsx")])
@pytest.mark.parametrize("content", [b"MATLAB 5.0 MAT-file\0\1IM\0\0", b"\xd0\xcf\x11\xe0"])
def test_another_format_is_named(tmp_path, name, cause, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name)


def workbook(tmp_path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.active["F9"].font = Font(bold=True)  # stored with no value, and no formula
    book.save(tmp_path / "t.xlsx")
    return read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("first", [2, "=A2*2"])
def test_a_formula_that_was_never_calculated_is_named(tmp_path, first):
    with pytest.raises(InputError, match=f"cell B{3 if first == 2 else 2} holds a formula"):
        workbook(tmp_path, [["x", "y"], [1, first], [2, "=A3*2"]])


def test_one_text_cell_with_a_comma_is_named_and_spoils_no_other_column(tmp_path, read):
    rows = [["x", "y"], [1.234, 0.25], [2.345, "1,5"], [3.456, 2.5]]
    for table in workbook(tmp_path, rows), read("".join(f"{x};{y}\n" for x, y in rows)):
        assert numbers(table["x"]).tolist() == [1.234, 2.345, 3.456]
        with pytest.raises(InputError, match="row 3, column 'y': '1,5' is text with another dec"):
            numbers(table["y"])
