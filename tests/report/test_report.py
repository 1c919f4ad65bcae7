"""Whole reports of small studies, with names that are awkward in one format or another."""

import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest

import surrobench as sb
from surrobench.analysis.across import mean_ranks
from surrobench.analysis.leaders import by_budget, by_cost
from surrobench.analysis.targets import mean_shares, reached
from surrobench.report.build import build_report, chapters
from surrobench.report.render import render
from surrobench.report.section import Plot
from surrobench.report.terminal import ranking

AWKWARD = [
    "a_b & c%",
    "<b>",
    "=1+1",
    "$x^$",
    "../x",
    "Δp",
    "_first",
    "[中]*\\",
    "</title><img src=x>",
]


def simulate(designs):
    x, y = designs.values()
    failure = np.where(x > 0.9, "<b>: diverged at 0.5", "")
    return {"a_b & c%": x + 0.1 * y, "$x^$": np.sqrt(x) - y, "failure": failure}


def fan(design):
    angle = np.linspace(0, 2 * np.pi, 21)
    return np.column_stack([(1 + np.cos(angle)) / 2, design["Δp"] * np.sin(angle) / 9])


def problem(name="../x", goals=("min", "max"), **keys):
    variables = sb.Variable("Δp", unit="µm"), sb.Variable("=1+1")
    outputs = [sb.Output(*each) for each in zip(("a_b & c%", "$x^$"), goals, strict=True)]
    return sb.Problem(name, variables, outputs, simulate, cheap=True, **keys)


def scatter(oracle, rng):
    oracle.evaluate(rng.random((oracle.budget, oracle.dimension)))


def crash(oracle, rng):
    raise RuntimeError("<b> $x^$")


def study(folder, **keys):
    return sb.run(sb.Study(base=folder, **keys), folder / "out", jobs=1, report=False, quiet=True)


def said(results):
    return " ".join(ranking(results).split())


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    kinds = ["nec", "ifr", crash, *[scatter] * (len(AWKWARD) - 3)]
    results = study(
        tmp_path_factory.mktemp("awkward"),
        name=AWKWARD[-1],
        problems=[problem(notes=("Mind <b>.",)), problem("Δp <b>", ("max", None))],
        strategies=[{"name": k, "label": label} for k, label in zip(kinds, AWKWARD, strict=True)],
        surrogates=["linear", {"name": "quadratic", "label": "$x^$"}],
        budget=16,
        seeds=2,
    )
    results.problems["../x"] = replace(results.problems["../x"], outline=fan, draw=crash)
    settings = dict(mpl.rcParams.copy().items())
    with mpl.rc_context({"text.usetex": True}):  # the user's style must not reach the report
        build_report(results)
    assert dict(mpl.rcParams.copy().items()) == settings
    return results


@pytest.fixture(scope="module")
def tables(awkward):
    return sb.tables(awkward)


def test_names_stay_text_in_the_page_its_figures_and_file_names(awkward):
    folder = awkward.stored.folder
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "could not be drawn: RuntimeError" in page
    assert "<b>" not in page
    assert "<img src=x>" not in page
    for text in (html.unescape(page), said(awkward)):
        assert not [name for name in [*AWKWARD, "Mind <b>."] if name not in text]
    images = [each.read_bytes() for each in folder.glob("figures/*.svg")]
    drawn = {text for image in images for text in ElementTree.fromstring(image).itertext()}
    assert {"$x^$", "_first", "<b>+linear", "Δp"} <= drawn
    links = re.findall(r'data-file="((?:tables|figures)[^"]+)"', page)
    written = json.loads((folder / "report-files.json").read_text())
    assert sorted(links) == sorted(name for name in written if "/" in name)
    assert all(re.fullmatch(r"\w+/[\w+-]+\.\w+", k) and (folder / k).exists() for k in links)
    assert {"csv", "md", "tex", "svg", "pdf", "dat"} == {k.rpartition(".")[2] for k in links}


def test_the_latex_compiles_and_fits_the_page(tables, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    tables = [table.to_latex() for table in tables.values()]
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\\clearpage\n".join([opening, *tables, r"\end{document}"]))
    words = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "-no-shell-escape", "all.tex"]
    status = subprocess.run(words, cwd=tmp_path, capture_output=True, timeout=120).returncode
    log = (tmp_path / "all.log").read_text(errors="replace")
    assert status == 0, log[-1500:]
    assert "Missing character" not in log
    assert all(float(pt) < 30 for pt in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log))


def test_crashes_failures_and_too_few_seeds_are_told(awkward, tables):
    text = said(awkward)
    assert "2 of 22 runs crashed, and rank last: 2 of 2 for =1+1." in text
    assert "11 methods need at least 12 seeds" in text
    failed = awkward.evaluations.query("problem == '../x' and failure != ''")
    table = tables["failures-../x"].frame
    assert (table["calls"].sum(), set(table["reason"])) == (len(failed), {"<b>"})


def test_the_best_designs_are_the_front_in_the_users_signs(awkward, tables):
    designs = awkward.evaluations.query("problem == '../x' and feasible")
    a, b = designs["a_b & c%"].to_numpy(), designs["$x^$"].to_numpy()
    beaten = ((a < a[:, None]) & (b > b[:, None])).any(axis=1)
    assert set(tables["designs-../x"].frame["Δp"]) == set(designs["Δp"][~beaten])


def test_a_second_build_removes_only_its_own_stale_files(tmp_path, no_figures):
    build_report(study(tmp_path, problems=["hartmann3"], strategies=["random"], budget=5, seeds=1))
    (mine := tmp_path / "out/tables/mine.csv").touch()
    build_report(study(tmp_path, problems=["hartmann6"], strategies=["random"], budget=5, seeds=1))
    assert mine.exists()
    assert not list((tmp_path / "out").rglob("*hartmann3*"))
    assert (tmp_path / "out/figures/progress-hartmann6.pdf").exists()


def aimed(oracle, rng):
    """Branin's optimum on the third call."""
    oracle.evaluate(np.array([[0, 0], [1, 1], [(np.pi + 5) / 15, 2.275 / 15]]))


def test_a_clear_winner_and_its_saving(tmp_path):
    results = study(tmp_path, problems=["branin"], strategies=["random", aimed], budget=30, seeds=7)
    target = results.runs.query("method == 'random'")["regret"].median()
    calls = results.calls_to_target("branin", target)["random"].median()
    assert said(results).startswith("branin aimed is best")
    assert f"Against random, aimed saves {calls - 3:.0f} calls" in said(results)
    assert by_budget(results, results.contests[0]).loc[3, "leaders"] == ["aimed"]


def test_slow_thinking_and_many_rounds_cost_the_lead(tmp_path):
    results = study(tmp_path, problems=["branin"], strategies=["random", aimed], budget=16, seeds=3)
    slow, contest = results.curves["method"] == "aimed", results.contests[0]
    results.curves["method_seconds"] = 5.0 * slow
    results.curves["round"] = np.where(slow, results.curves["evaluation"], 1)
    assert by_cost(results, contest)["leaders"][[0.1, 1.0]].tolist() == [["random"], ["aimed"]]
    assert by_cost(results, contest, at_once=8)["leaders"][3600.0] == ["random"]


def test_ranks_and_solved_targets_across_problems(tmp_path):
    problems = [{"name": "branin", "label": str(i)} for i in range(5)]
    results = study(tmp_path, problems=problems, strategies=[crash, aimed], budget=4, seeds=1)
    assert mean_ranks(results).ranks.mean().to_dict() == {"aimed": 1, "crash": 2}
    assert mean_shares(reached(results), ["aimed", "crash"], False).to_numpy().T.tolist() == [
        [0, 0, 1, 1],
        [0] * 4,
    ]


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"problems": ["branin"], "strategies": ["ehvi"]}, "Nothing was run. Skipped, ehvi"),
        ({"problems": ["zdt1"], "strategies": [crash]}, "No method leads"),
        ({"problems": ["hartmann3"], "strategies": ["random"], "seeds": 1}, "Only random ran"),
        ({"problems": ["zdt4"], "strategies": ["random", "nsga2"]}, "so IGD+ decides"),
        ({"problems": ["dtlz2"], "strategies": ["random", crash]}, "crashed"),
    ],
)
def test_odd_studies_get_a_true_verdict_and_all_their_figures(tmp_path, keys, told):
    results = study(tmp_path, **{"budget": 6, "seeds": 2} | keys)
    assert told in said(results)
    assert " is best" not in said(results)
    for block in (block for blocks in chapters(results).values() for block in blocks):
        if isinstance(block, Plot):
            assert b"<svg" in render(block)[0]


def test_past_results_are_stated(tmp_path, no_figures):
    (tmp_path / "past.csv").write_text("x1,x2,f\n0,0,55.6\n3.14,2.27,0.4\n")
    keys = {"strategies": ["random"], "budget": 2, "seeds": 1, "start_from": "past.csv"}
    page = build_report(study(tmp_path, problems=["branin"], **keys)).read_text(encoding="utf-8")
    assert "Every run started from 2 past results" in page
    assert "Evaluation 0 is a past result" in page


def test_no_saving_is_measured_to_a_target_that_past_results_had_met(tmp_path):
    (tmp_path / "past.csv").write_text("x1,x2,f\n0,0,55.6\n3.14,2.27,0.4\n")
    keys = {"strategies": ["random", aimed], "budget": 3, "seeds": 2, "start_from": "past.csv"}
    text = said(study(tmp_path, problems=["branin"], **keys))
    assert "half the runs of random add nothing to the past results" in text
    assert "Every run started from 2 past results" in text


def test_no_ratio_hides_that_it_is_one_to_the_floor(tmp_path):
    keys = {"problems": ["branin"], "strategies": ["random", aimed], "budget": 3}
    assert "Next is random, with" in (text := said(study(tmp_path, seeds=6, **keys)))
    assert " times " not in text
    assert "any regret under 1e-6 is counted as that" in said(study(tmp_path, seeds=3, **keys))


def test_an_optimum_that_a_run_beats_is_told(tmp_path):
    wrong = replace(sb.problem("branin"), optimum=1.0)
    results = study(tmp_path, problems=[wrong], strategies=[aimed], budget=3, seeds=1)
    assert "A run beat the stated optimum, 1," in said(results)


def test_many_contests_on_a_problem_get_a_few_lines_each(tmp_path):
    keys = {"designs": ["lhs", "sobol"], "sizes": [8, 16], "test_size": 20, "seeds": 2}
    text = ranking(study(tmp_path, problems=["branin"], surrogates=["linear", "quadratic"], **keys))
    text = text.partition("\nWords")[0]
    assert text.count("linear") == text.count("quadratic") == 4
    assert text.count("no test can reach significance") == 1
    assert len(text.splitlines()) < 20


def test_a_method_with_no_rival_on_its_seeds_has_no_share_of_the_front(tmp_path, no_figures):
    for seed, name in enumerate(("random", "grid")):
        study(tmp_path / name, problems=["bnh"], strategies=[name], budget=4, seeds=[seed])
    merged = sb.write_report(tmp_path / "random/out", tmp_path / "grid/out", out=tmp_path / "both")
    assert sb.tables(merged)["indices-bnh"].frame["ONVGR*"].isna().all()


def test_control_codes_in_a_name_do_not_reach_the_terminal(tmp_path):
    strategies = [{"name": "random", "label": "a\x1b[2Jb"}, "grid"]
    text = ranking(study(tmp_path, problems=["branin"], strategies=strategies, budget=4, seeds=1))
    assert "a [2Jb" in text and "\x1b" not in text
