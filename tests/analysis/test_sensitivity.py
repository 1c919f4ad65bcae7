import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc, sobol_indices

import surrobench as sb
from surrobench.analysis.sensitivity import sensitivity
from surrobench.report.analyses import plot_sensitivity

FIRST, TOTAL = [0.313905, 0.442411, 0], [0.557589, 0.442411, 0.243684]  # Ishigami's, exact


def plane(fails_above=2.0, slope=2.0, seen=None):
    """y = a + slope·b, so b causes slope² times the variance that a does."""

    def function(x):
        (seen if seen is not None else []).extend(x["a"])
        return {
            "y": np.where(x["a"] > fails_above, np.nan, x["a"] + slope * x["b"]),
            "k": x["a"] * 0,
        }

    variables = sb.Variable("a"), sb.Variable("b"), sb.Variable("fixed", 1, 1)
    return sb.Problem("plane", variables, (sb.Output("y", "min"), sb.Output("k")), function)


def test_ishigami_indices_lie_in_their_intervals_and_a_surrogate_shows_its_error():
    table = sensitivity("ishigami", surrogates=["gp", "quadratic"], size=200)
    true, gp, quadratic = (each for _, each in table.groupby("source", sort=False))
    for index, exact in (("first", FIRST), ("total", TOTAL)):
        assert list(true[index]) == pytest.approx(exact, abs=0.005)
        assert ((true[f"{index}_low"] < exact) & (true[f"{index}_high"] > exact)).all()
        assert list(gp[index]) == pytest.approx(exact, abs=0.05)
    assert abs(quadratic["total"] - TOTAL).max() > 0.1
    assert gp["r2"].min() > 0.9 > 0.3 > quadratic["r2"].max()


def test_indices_and_intervals_agree_with_scipys_bootstrap():
    problem = sb.problem("borehole")
    table = sensitivity(problem, samples=512)
    A, B = np.hsplit(qmc.Sobol(16, rng=0).random(512), 2)

    def f(U):
        return problem.simulate(problem.decode(U)).outputs["f"][None]

    mixed = np.array([f(np.where(np.arange(8) == j, B, A)) for j in range(8)])
    theirs = sobol_indices(func={"f_A": f(A), "f_B": f(B), "f_AB": mixed}, n=512)
    spread = theirs.bootstrap()
    for ours, name in (("first", "first_order"), ("total", "total_order")):
        np.testing.assert_allclose(table[ours], getattr(theirs, name), atol=1e-12)
        margin = 1.96 * getattr(spread, name).standard_error
        np.testing.assert_allclose(table[f"{ours}_high"] - table[ours], margin, rtol=0.2)


@pytest.mark.parametrize(("simulator", "calls"), [(True, 64 * 4 + 30), (False, 30)])
def test_the_calls_told_first_are_the_calls_made(simulator, calls, capsys):
    seen, options = [], {"samples": 64, "surrogates": "linear", "size": 30, "simulator": simulator}
    assert sensitivity(plane(seen=seen), dry_run=True, **options).empty and not seen
    assert capsys.readouterr().err.startswith(f"{calls} simulator calls")
    table = sensitivity(plane(seen=seen), **options)
    assert len(seen) == calls == table.groupby("source")["calls"].first().sum()
    assert list(table["total"][-2:]) == pytest.approx([0.2, 0.8], abs=0.03)


def test_the_same_seed_gives_the_same_table():
    once, again, other = (sensitivity(plane(), samples=64, seed=seed) for seed in (0, 0, 1))
    assert once.equals(again) and not once.equals(other)


def test_a_few_failures_are_left_out_told_and_traced_to_their_variable(capsys):
    table = sensitivity(plane(fails_above=0.98)).set_index(["output", "variable"])
    assert list(table.loc["y", "total"]) == pytest.approx([0.2, 0.8], abs=0.02)
    assert list(table.loc["failure", "total"]) == pytest.approx([1, 0], abs=0.1)
    assert table["failures"].iloc[0] == pytest.approx(0.02 * 4096, abs=4)
    told = capsys.readouterr().err
    assert "are left out" in told and "y is not a finite number" in told


def test_many_failures_give_no_index_but_a_surrogate_still_does(capsys):
    table = sensitivity(plane(fails_above=0.6), surrogates="linear")
    total = table[table["output"] == "y"].set_index("source")["total"]
    assert total["simulator"].isna().all()
    assert list(total["linear"]) == pytest.approx([0.2, 0.8], abs=0.02)
    assert "those answers are guesses" in capsys.readouterr().err
    assert len(plot_sensitivity(table).axes) == 4


@pytest.mark.filterwarnings("error")
def test_a_constant_output_has_no_index():
    assert sensitivity(plane(), outputs="k", surrogates="linear")["first"].isna().all()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"samples": 1000}, "such as 1024"),
        ({"samples": 2**30}, "to 65,536"),
        ({"outputs": ["yy"]}, "did you mean 'y'"),
        ({"simulator": False}, "at least one surrogate"),
        ({"size": 40}, "name one"),
        ({"surrogates": "quadratc"}, "did you mean 'quadratic'"),
        ({"surrogates": "quadratic", "size": 5}, "at least 6"),
        ({"surrogates": "gp", "size": 50_000}, "at most"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_before_any_call(options, told):
    seen = []
    with pytest.raises(sb.InputError, match=told):
        sensitivity(plane(seen=seen), **options)
    assert not seen


def test_the_command_plots_odd_names_and_pays_for_a_solver_once(command, tmp_path):
    (tmp_path / "model.py").write_text(
        "def f(**x):\n"
        "    with open('count', 'a') as file:\n"
        "        file.write('.')\n"
        "    return {'=y': x['$a^$'] + (x['kind'] == 'p')}\n"
    )
    (tmp_path / "own.toml").write_text(
        'function = "model.py:f"\nin_process = true\n[variables]\n'
        '"$a^$" = { low = 0, high = 1 }\nkind = { choices = ["p", "q"] }\n'
        '[objectives]\n"=y" = "min"\n'
    )
    status, out, err = command("sensitivity", "own.toml", "--samples", 64, "--jobs", 1)
    table, paid = pd.read_csv(io.StringIO(out)), (tmp_path / "count").read_text()
    assert (status, err.splitlines()[0]) == (0, "256 simulator calls.")
    assert list(table["total"]) == pytest.approx([0.25, 0.75], abs=0.05)
    assert table["output"][0] == "'=y"
    assert "$a^$" in (tmp_path / "results/own/sensitivity.svg").read_text()
    assert command("sensitivity", "own.toml", "--samples", 64)[1] == out
    assert (tmp_path / "count").read_text() == paid
