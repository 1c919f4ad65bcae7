"""Solvers that are edited, noisy or out of order, with nothing declared."""

import json
import os

import pytest

import surrobench as sb
from surrobench.core.errors import Interrupted

HEAD = """from pathlib import Path
H = Path(__file__).parent
open(H / 'calls.log', 'a').write('1\\n')
"""
ANSWER = 'echo "{\\"y\\": $(%s)}" > "$2"\n'


def run(bench, strategies=("random",), budget=8, seeds=2, out="results", jobs=1):
    study = sb.Study(
        problems=[str(bench.folder / "problem.toml")],
        strategies=list(strategies), budget=budget, seeds=seeds,
    )  # fmt: skip
    return sb.run(study, bench.folder / out, jobs=jobs, report=False, quiet=True)


def function(bench, body, keys="", **more):
    bench.function(HEAD + body, "in_process = true\n" + keys, **more)


def offsets(results):
    return set((results.evaluations["y"] - results.evaluations["x"]).round(6))


def checks(results):
    return results.stored.manifest.problems["problem"].checks


def test_a_finished_study_notices_an_edited_data_file_and_a_note_loses_no_call(bench):
    function(bench, "return x + float((H / 'material.txt').read_text())")
    bench.write("material.txt", "100")
    assert offsets(run(bench)) == {100}
    assert len(bench.lines()) == 16 + 2
    run(bench)
    assert len(bench.lines()) == 18
    bench.write("notes.txt", "to do")
    assert checks(run(bench)) == 2 + 3 and len(bench.lines()) == 21
    bench.write("material.txt", "0")
    assert offsets(run(bench)) == {0}


def test_an_edit_that_touches_one_material_only_is_noticed(bench):
    rest = "variables.x.choices = ['a', 'b', 'c', 'd', 'e', 'f']\nobjectives.y = 'min'"
    function(bench, "return (H / 'prices').read_text().count(x)", rest=rest)
    for prices in ("abcdef", "abcdeff", "abccdeff"):
        bench.write("prices", prices)
        found = run(bench, budget=6).evaluations
        assert found["y"].tolist() == [prices.count(x) for x in found["x"]]


@pytest.mark.parametrize("called", ["true-solver", "{tools}/true-solver"])
def test_a_program_that_a_wrapper_calls_is_watched(bench, called, monkeypatch, tmp_path_factory):
    tools = tmp_path_factory.mktemp("tools")
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    bench.shell(ANSWER % called.format(tools=tools))
    for answer in (1, 2):
        (tools / "true-solver").write_text(f"#!/bin/sh\necho {answer}\n")
        (tools / "true-solver").chmod(0o755)
        assert set(run(bench, budget=3).evaluations["y"]) == {answer}


def test_a_change_that_no_file_shows_is_found_before_calls_are_mixed(bench, monkeypatch):
    function(bench, "return x + float(os.environ['OFFSET'])")
    for offset, strategies in ((1, ["random"]), (5, ["random", "nelder-mead"])):
        monkeypatch.setenv("OFFSET", str(offset))
        assert offsets(run(bench, strategies)) == {offset}


def test_an_edit_during_the_study_stops_it_and_leaves_no_mixed_results(bench):
    edit = "if (H / 'calls.log').stat().st_size == 20: (H / 'k').write_text('7')\n"
    function(bench, edit + "return x + float((H / 'k').read_text())")
    bench.write("k", "1")
    with pytest.raises(sb.InputError, match="edited while"):
        run(bench)
    with pytest.raises(sb.InputError, match="unfinished"):
        sb.load(bench.results)
    assert offsets(run(bench)) == {7}


def test_an_edit_of_a_noisy_solver_is_told_from_its_noise(bench):
    noise = "import random\nreturn x + random.SystemRandom().gauss(0, 1e-3)"
    function(bench, noise + " + float((H / 'k').read_text())", "noisy = true")
    bench.write("k", "0")
    first = run(bench).evaluations
    bench.write("notes.txt", "")
    assert run(bench).evaluations["y"].equals(first["y"])
    bench.write("k", "100")
    assert run(bench).evaluations["y"].min() > 99


def test_folders_of_two_versions_of_a_solver_are_not_merged(bench):
    function(bench, "return x + float((H / 'k').read_text())")
    for k in "12":
        bench.write("k", k)
        run(bench, [{"name": "random", "label": k}], out=k)
    with pytest.raises(sb.InputError, match="other answers"):
        sb.write_report(bench.folder / "1", bench.folder / "2", out=bench.folder / "both")


@pytest.mark.parametrize(("keys", "jobs"), [("", 1), ("noisy = false", 1), ("", 2)])
def test_noise_is_found_and_no_two_seeds_share_a_reading(bench, keys, jobs):
    function(bench, "import random\nreturn random.SystemRandom().random()", keys)
    results = run(bench, ["grid"], jobs=jobs)
    assert results.problems["problem"].noisy and results.evaluations["y"].is_unique


def test_round_off_and_a_run_time_are_no_noise(bench):
    body = "import random\nreturn {'y': (1 + x) * (1 + 1e-13 * random.random()), 't': time.time()}"
    function(bench, body, "outputs.t = {}")
    assert not run(bench).problems["problem"].noisy


@pytest.mark.parametrize("noisy", ["true", "false"])
def test_a_larger_budget_pays_only_for_the_calls_that_it_adds(bench, noisy, command):
    function(bench, "return x", f"noisy = {noisy}")
    before = run(bench, ["random", "nsga2"], budget=40, seeds=1)
    study = "problems = 'problem.toml'\nstrategies = ['random', 'nsga2']\nbudget = 60\nseeds = 1"
    bench.write("s.toml", study)
    paid = len(bench.lines())
    told = command("run", "s.toml", "--out", "results", "--dry-run")[1]
    assert "random 40 of 60, nsga2 " in told and len(bench.lines()) == paid
    assert "more calls check" in told and "fewer than 6 seeds" in told
    after = run(bench, budget=60, seeds=1)
    repeats = after.runs["repeats"].sum()
    assert len(bench.lines()) - paid - (checks(after) - checks(before)) - repeats <= 20


def test_a_dry_run_counts_only_what_can_run_at_once(bench, command):
    function(bench, "time.sleep(0.002)\nreturn x")
    run(bench, budget=2, seeds=1)
    for strategy, parallel in (("nelder-mead", False), ("random", True)):
        study = f"problems = 'problem.toml'\nstrategies = '{strategy}'\nbudget = 64\nseeds = [5]"
        bench.write("s.toml", study)
        told = command("run", "s.toml", "--out", "results", "--dry-run", "--jobs", 16)[1]
        assert ("at 16 at a time" in told) == parallel


OUTAGES = {
    "raises": "raise OSError('licence server unreachable')",
    "answers a penalty": "return 1e30",
    "fails as a design does": "return {'failure': 'no mesh'}",
}


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("begins", [20, 38])
def test_an_outage_stops_the_study_and_later_it_ends_as_if_unbroken(bench, outage, begins, command):
    down = f"(H / 'down.log').exists() and (H / 'calls.log').stat().st_size > {2 * begins}"
    function(
        bench, f"if {down}: {OUTAGES[outage]}\nreturn x if x < 0.8 else {{'failure': 'no mesh'}}"
    )
    bench.write("down.log", "")
    bench.write("s.toml", "problems = 'problem.toml'\nstrategies = 'random'\nbudget = 9\nseeds = 4")
    status, _, err = command("run", "s.toml", "--out", "results", "--jobs", 1)
    assert status == 1 and "answered before" in err
    assert len(bench.lines()) <= begins + 10
    with pytest.raises(Interrupted):
        run(bench, budget=9, seeds=4)
    (bench.folder / "down.log").unlink()
    resumed, whole = (run(bench, budget=9, seeds=4, out=out) for out in ("results", "whole"))
    columns = ["x", "y", "failure"]
    assert resumed.evaluations[columns].equals(whole.evaluations[columns])


@pytest.mark.parametrize("down", [range(1, 4), range(9, 10), range(9, 12)])
def test_a_short_outage_leaves_no_failed_design(bench, down):
    function(bench, f"assert (H / 'calls.log').stat().st_size // 2 not in {down}\nreturn x")
    assert run(bench).runs["failures"].sum() == 0


def test_an_edit_that_mends_failures_is_noticed(bench):
    function(bench, "return x if x < float((H / 'limit').read_text()) else None")
    bench.write("limit", "0.7")
    assert run(bench).runs["failures"].sum() > 0
    bench.write("limit", "1")
    assert run(bench).runs["failures"].sum() == 0


@pytest.mark.parametrize(
    ("penalty", "keys"), [("1e30", ""), ("-9.999e20", ""), ("-1", "failed_values = [-1]")]
)
@pytest.mark.parametrize("output", ["y", "g"])
def test_a_penalty_value_is_a_failed_call(bench, penalty, keys, output):
    body = f"return {{'y': x, 'g': x}} | ({{'{output}': {penalty}}} if x > 0.6 else {{}})"
    function(bench, body, keys + "\nconstraints.g.max = 2")
    rows = run(bench).evaluations
    assert rows["failure"].str.startswith("penalty value").equals(rows["x"] > 0.6)


@pytest.mark.parametrize("name", ["runs.csv", "summary.csv", "report.html"])
def test_no_file_of_the_users_is_written_over(tmp_path, command, name):
    (tmp_path / "s.toml").write_text("problems='branin'\nstrategies='random'\nbudget=2\nseeds=1")
    assert command("run", "s.toml", "--out", ".")[0] == 0
    (tmp_path / name).write_text("problem,method,mine")
    for words in (("run", "s.toml", "--out", "."), ("report", ".")):
        status, _, err = command(*words)
        assert status == 2 and name in err
    assert (tmp_path / name).read_text() == "problem,method,mine"


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_interrupted_evaluate_keeps_and_prints_its_calls(bench, command, jobs):
    stop = "if x == 0.6 and (H / 'stop.log').exists(): raise KeyboardInterrupt\n"
    function(bench, "time.sleep(0.01)\n" + stop + "return 2 * x")
    bench.write("d.csv", "note,x\n" + "".join(f"row {i},0.{i}\n" for i in range(10)))
    stop = bench.write("stop.log", "")
    status, out, _ = command("evaluate", "problem.toml", "d.csv", "--jobs", jobs)
    assert status != 0 and "row 3,0.3,0.6," in out
    stop.unlink()
    status, out, _ = command("evaluate", "problem.toml", "d.csv", "--jobs", jobs)
    assert out.splitlines() == ["note,x,y,failure", *(f"row {i},0.{i},{i / 5}," for i in range(10))]
    assert len(bench.lines()) == 10 + 1 + 1  # the one in flight, and a check


def test_a_function_that_is_not_thread_safe_gives_right_answers_side_by_side(bench):
    body = "sys.kept = x\ntime.sleep(0.05)\nreturn {'y': sys.kept, 'process': os.getpid()}"
    function(bench, body, "outputs.process = {}")
    results = run(bench, budget=12, seeds=1, jobs=3)
    assert offsets(results) == {0} and results.evaluations["process"].nunique() > 1


def test_a_check_never_breaks_a_rule_that_was_added_since(bench):
    function(bench, "return x if x < 0.9 else None")
    run(bench, ["grid"], budget=12, seeds=1)
    bench.write("notes.txt", "")
    before = bench.folder / "problem.toml"
    before.write_text("rules = ['x >= 0.4', 'x <= 0.6']\n" + before.read_text())
    (log,) = bench.results.glob("calls/*/calls.jsonl")
    lines = len(log.read_text().splitlines())
    run(bench)
    new = [json.loads(line) for line in log.read_text().splitlines()[lines:]]
    assert any(each.get("check") for each in new)
    assert all(0.4 <= each["design"]["x"] <= 0.6 for each in new if "design" in each)


def test_two_problems_with_one_solver_share_a_new_log_without_planning_again(bench, capsys):
    function(bench, "return x")
    problems = [{"name": str(bench.folder / "problem.toml"), "label": each} for each in "ab"]
    study = sb.Study(problems=problems, strategies=["random"], budget=3, seeds=1)
    sb.run(study, bench.results, jobs=1, report=False)
    assert "Planning again" not in capsys.readouterr().err
    assert len(bench.lines()) == 3 + 2
