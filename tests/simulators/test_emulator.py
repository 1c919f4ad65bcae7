import numpy as np
import pandas as pd
import pytest

import surrobench as sb

FILE = """
table = "runs.csv"
{extra}
[variables]
x = {{}}
ribs = {{ low = 1, high = 4, type = "integer" }}
material = {{ choices = ["steel", "alu"] }}
[objectives]
mass = "min"
"""


def mass(table):
    return table["x"] ** 2 + table["ribs"] + 3 * (table["material"] == "steel")


@pytest.fixture
def emulate(tmp_path):
    def emulate(change=lambda table: table, extra=""):
        rng = np.random.default_rng(0)
        table = pd.DataFrame({"x": rng.uniform(1, 2, 40), "ribs": rng.integers(1, 5, 40)})
        table["material"] = rng.choice(["steel", "alu"], 40)
        change(table.assign(mass=mass)).to_csv(tmp_path / "runs.csv", index=False)
        (tmp_path / "p.toml").write_text(FILE.format(extra=extra))
        return sb.problem(tmp_path / "p.toml")

    return emulate


def test_it_follows_the_table_and_says_what_it_is(emulate):
    problem = emulate(lambda t: t.assign(mass=t["mass"].mask(t.index == 5)))
    designs = pd.DataFrame({"x": [1.3, 1.7], "ribs": [2, 3], "material": ["alu", "steel"]})
    assert problem.evaluate(designs)["mass"].tolist() == pytest.approx(mass(designs), abs=0.02)
    assert 1 < problem.variables[0].low < problem.variables[0].high < 2
    notes = " ".join(problem.notes)
    for part in ("favours surrogates of its own kind", "Left out 1 of 40 rows", "R² 1.0000"):
        assert part in notes
    assert "too poor" not in notes


def test_a_poor_emulator_is_called_so(emulate):
    noise = np.random.default_rng(1).random(40)
    problem = emulate(lambda t: t.assign(mass=noise), 'surrogate = "sklearn.linear_model:Ridge"')
    assert "cross-validation on 40 rows. That is too poor" in " ".join(problem.notes)


def test_bounds_beyond_the_data_are_told(emulate):
    problem = emulate(lambda t: t[t["ribs"] < 3])
    assert "beyond the table's values of ribs." in problem.notes[-1]


def test_the_data_and_the_surrogate_decide_its_identity(emulate):
    assert emulate().identity == emulate().identity
    assert emulate().identity != emulate(lambda t: t[1:]).identity
    assert emulate().identity != emulate(extra='surrogate = "linear"').identity


def test_bad_tables_are_named(emulate):
    gold = emulate(lambda t: t.assign(material=t["material"].mask(t.index == 0, "gold")))
    assert any("'gold'" in note and "(row 2)" in note for note in gold.notes)
    with pytest.raises(sb.InputError, match="at least 5 different designs"):
        emulate(lambda t: t[:4])
