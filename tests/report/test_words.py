"""What the report says, and the report on some of the methods."""

import re

import numpy as np
import pytest

import surrobench as sb
from surrobench.analysis.saving import savings
from surrobench.report import words
from surrobench.report.build import chapters
from surrobench.report.table import Table
from surrobench.report.terminal import ranking

pytestmark = pytest.mark.usefixtures("no_figures")

SOLVER = "def f(t):\n    return {'mass': t}\n"
PROBLEM = """
function = "solver.py:f"
in_process = true
[variables]
t = { low = 1, high = 2%s }
[objectives]
mass = { goal = "min"%s }
"""


def ga(oracle, rng):
    oracle.evaluate(rng.random((oracle.budget, oracle.dimension))[::-1])


def test_a_description_is_shown_and_repeats_no_run(run_study, tmp_path):
    (tmp_path / "solver.py").write_text(SOLVER)
    keys = {"problems": ["p.toml"], "strategies": ["random"], "budget": 3, "seeds": 1}
    (tmp_path / "p.toml").write_text(PROBLEM % ("", ""))
    before = run_study(**keys).stored.manifest.runs
    (tmp_path / "p.toml").write_text(PROBLEM % (', description = "wall"', ', description = "all"'))
    results = run_study(**keys)
    assert results.stored.manifest.runs == before
    latex = sb.tables(results)["designs-p"].to_latex()
    assert "t: wall. mass: all. random: Uniform random" in latex
    assert r"\label{tab:designs-p}" in latex


def test_a_label_is_described_by_what_it_stands_for_even_after_a_merge(run_study, tmp_path):
    keys = {"problems": ["branin"], "budget": 4, "seeds": 1}
    run_study("a", strategies=[ga, {"name": "random", "label": "pso"}], **keys)
    run_study("b", strategies=["grid"], **keys)
    merged = sb.write_report(tmp_path / "a", tmp_path / "b", out=tmp_path / "both")
    assert list(words.method_parts(merged)) == ["pso", "grid"]
    for line in ("pso: Uniform random", "regret: How far", "seed: One repeat"):
        assert f"\n  {line}" in ranking(merged)


def test_a_gap_agrees_with_the_table_and_a_doubtful_saving_is_no_fact(run_study):
    def bowl(designs):
        return {"f": designs["x"] ** 2}

    problem = sb.Problem("p", [sb.Variable("x")], [sb.Output("f", "min")], bowl, cheap=True)

    def other(oracle, rng):
        oracle.evaluate(0.8 * rng.random((2 * oracle.budget, 1))[oracle.budget :])

    results = run_study(problems=[problem], strategies=["random", other], budget=8, seeds=7)
    text, ranked = " ".join(sb.verdicts(results)[0].sentences), sb.standings(results)[0]
    medians = sb.tables(results)["ranking-p"].frame["median f"]
    trails = float(re.search(r"trails by (\S+)", text)[1])
    assert trails == pytest.approx(np.ptp(medians), rel=0.05)
    assert trails != pytest.approx(ranked.gaps["random"].size, rel=0.05)
    saved = savings(results, ranked)["other"]
    assert saved.low < 0 < saved.share
    assert "no saving of calls is shown" in text
    assert "saves" not in text


def test_many_problems_lead_with_one_overview(run_study):
    def crash(oracle, rng):
        raise RuntimeError("no")

    problems = [{"name": "branin", "label": f"b{i}"} for i in range(9)]
    results = run_study(problems=problems, strategies=["grid", crash], budget=4, seeds=1)
    text = ranking(results)
    assert len(text.splitlines()) < 45
    assert text.count("no test can reach significance") == 1
    assert "9 of 18 runs crashed" in text
    assert all(re.search(rf"\n  b{i} +grid", text) for i in range(9))
    found = chapters(results)
    assert [getattr(each, "subject", "table") for each in found["Verdict"]] == [
        "All problems",
        "Problem by problem",
        "table",
    ]
    assert found["Problem: b8"][0] == sb.verdicts(results)[-1]
    tables = [block for blocks in found.values() for block in blocks if isinstance(block, Table)]
    for table in tables:  # a caption may not point outside its table
        assert not re.search(r"\b(files?|(drawn|rankings) (above|below))\b|\.csv", table.caption)


def test_some_methods_are_reported_as_if_alone_and_nothing_is_lost(run_study, command, tmp_path):
    keys, odd = {"problems": ["bnh"], "budget": 4, "seeds": 2}, {"name": ga, "label": "a, b"}
    folder = run_study(strategies=["random", "grid", odd], **keys).stored.folder
    (folder / "report.html").write_text("the full report")
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    status, out, err = command("report", folder, "--methods", "a, b,grid")
    assert (status, "This report leaves out random." in out) == (0, True)
    assert all(file.read_bytes() == content for file, content in before.items())
    (part,) = folder.glob("methods-*")
    assert str(part / "report.html") in err
    assert "random" not in (part / "runs.csv").read_text()

    some = sb.write_report(folder, methods=["grid", "a, b"], out=tmp_path / "some")
    assert some.summary().equals(run_study("two", strategies=["grid", odd], **keys).summary())
    assert (tmp_path / "some/report.html").exists()
    for wrong, told in (
        (["--methods", "gird"], "did you mean 'grid'"),
        (["--methods", ","], "name at least one"),
        (["--methods", "grid", "--out", folder], "own report would be lost"),
    ):
        status, _, err = command("report", folder, *wrong)
        assert (status, told in err) == (2, True)
