"""Commands, text decks and functions: what they are given, and how they are ended."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surrobench.core.errors import SimulatorError
from surrobench.processes.program import CallFailed
from surrobench.simulators.deck import Pick, fill
from surrobench.simulators.file import load_problem_file
from surrobench.simulators.kept import kept_calls

EXAMPLES = Path(__file__).parents[2] / "problems"
ANSWER = 'echo "{\\"y\\": $1}" > "$2"\n'
# A child, one in a session of its own, and one that has lost our mark and ignores SIGTERM.
CHILDREN = """sleep 300 &
setsid sleep 300 &
env -i sh -c 'trap "" TERM; sleep 300' &
"""


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo meshing; echo 'bad cell' >&2; exit 3", "exit status 3: bad cell"),
        (ANSWER + "exit 1", "exit status 1"),
        ("true", "no output"),
        ('echo "{" > "$2"', "unreadable output"),
        ('echo "[1]" > "$2"', "unreadable output"),
        ('echo "{\\"y\\": NaN}" > "$2"', "not finite"),
        ("kill -SEGV $$", "killed by signal 11"),
    ],
)
def test_a_failed_call_keeps_its_folder(bench, script, reason):
    bench.write("output.json", '{"y": 1}')  # an old one lying about
    bench.shell("ulimit -c 0\n" + script)
    result = bench.simulate(0.5)
    assert result.failure[0].startswith(reason) and np.isnan(result.outputs["y"][0])
    folder = bench.results / result.folder[0]
    assert json.loads((folder / "input.json").read_text()) == {"x": 0.5}
    assert (folder / "log.txt").exists() and not bench.scratch()


@pytest.mark.parametrize(("keep", "kept"), [("all", 2), ("failed", 1), ("none", 0)])
def test_keep(bench, keep, kept):
    bench.shell('[ "$1" = 0.5 ] && ' + ANSWER, f"keep = '{keep}'\nretries = 1")
    folders = list(filter(None, bench.simulate(0.5, 0.25).folder))
    assert len(folders) == kept and all((bench.results / each).is_dir() for each in folders)
    assert bool(bench.simulate(0.5).folder[0]) == (keep == "all")
    assert sorted(bench.lines()) == ["0.25"] * 4 + ["0.5"]  # the early failure is checked once


@pytest.mark.parametrize(("then", "kind"), [("sleep 300", "timeout"), (ANSWER, "")])
def test_no_child_of_a_command_lives_on(bench, then, kind):
    bench.shell(CHILDREN + then, "timeout = 0.5" if kind else "")
    assert bench.simulate(0.5).failure[0].partition(":")[0] == kind
    assert not bench.survivors()


@pytest.mark.parametrize(("then", "kind"), [("time.sleep(300)", "timeout"), ("return 1", "")])
def test_no_child_of_a_function_lives_on(bench, then, kind):
    start = "subprocess.Popen(['sleep', '300'], start_new_session=True); time.sleep(0.01)\n"
    bench.function(start + then, "timeout = 0.5" if kind else "")
    assert bench.simulate(0.5).failure[0].partition(":")[0] == kind
    assert not bench.survivors()


def test_a_command_that_times_out_may_first_cancel_its_job(bench):
    cancel = """trap 'sleep 0.05 && echo job > "$3/cancelled"' TERM\nsleep 300 & wait"""
    bench.shell(cancel, "timeout = 0.5")
    assert bench.simulate(0.5).failure[0].startswith("timeout")
    assert bench.lines("cancelled") == ["job"]


def test_a_function_may_print_crash_or_exit_and_the_next_call_works(bench, capfd):
    bench.function(
        "print('chatter'); assert not os.path.exists('mine'); open('mine', 'w').close()\n"
        "if x == 0.1: os._exit(7)\nif x == 0.2: sys.exit('no licence')\n"
        "return {'y': 1 / x, 'unpicklable': lambda: 0}"
    )
    result = bench.simulate(0.1, 0.2, 0, 0.5, 0.25)
    assert result.failure[:2] == ["exit status 7: chatter", "SystemExit: no licence"]
    assert result.outputs["y"][3:].tolist() == [2, 4]
    log = (bench.results / result.folder[2] / "log.txt").read_text()
    assert log.startswith("chatter\nTraceback") and "ZeroDivisionError" in log
    assert capfd.readouterr() == ("", "")
    assert bench.eventually(lambda: not bench.survivors())


def test_a_fork_of_a_function_never_answers_for_the_next_design(bench):
    bench.function("if not os.fork(): sys.exit()\nos.wait()\nreturn {'y': x}")
    assert bench.simulate(0.1, 0.2, 0.3).outputs["y"].tolist() == [0.1, 0.2, 0.3]


def test_a_function_that_cannot_be_loaded_in_its_process_stops_at_once(bench):
    bench.write(
        "model.py", f"import os\nassert os.getpid() == {os.getpid()}, 'no'\ndef f(x): return x"
    )
    bench.file("function = 'model.py:f'")
    with pytest.raises(SimulatorError, match=r"cannot be loaded in a new process: .*no"):
        bench.simulate(0.5)


def test_in_process(bench):
    bench.function("return {'y': os.getpid()}")
    assert bench.simulate(0.5, in_process=True).outputs["y"] == [os.getpid()]


def test_evaluate_leaves_no_folder(bench, monkeypatch):
    (temporary := bench.folder / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    bench.shell('pwd >> "$3/folders"\n[ "$1" = 0.5 ] && ' + ANSWER)
    frame = bench.load().evaluate(pd.DataFrame({"x": [0.5, 1]}))
    assert frame["failure"].tolist() == ["", "exit status 1"]
    assert {Path(each).parent for each in bench.lines("folders")} == {temporary}
    assert not list(temporary.iterdir())


def test_a_program_that_cannot_start_stops_at_once(bench):
    bench.file("command = ['no-such-solver', '{input}']")
    with pytest.raises(SimulatorError, match="cannot start 'no-such-solver'"):
        bench.simulate(0.5)
    assert not bench.scratch()


def test_a_script_edited_in_mid_study_is_noticed(bench):
    bench.shell(ANSWER)
    problem = bench.load()
    bench.shell("exit 1")
    with pytest.raises(SimulatorError, match=r"solve\.sh has changed"):
        problem.simulate({"x": np.array([0.5])})


def test_text_stays_text_in_arguments_and_decks(bench):
    nasty = "$(touch pwned); {n} \\1 Δ"
    (bench.folder / "deck").write_bytes(b"\xb5 {a b}|{n:03d}|${n}|{ other }|{on}\r\n")
    bench.write("solve.sh", 'printf %s "$1" > argument; cat > given; echo y = 1')
    bench.file(
        "command = ['sh', '{here}/solve.sh', '{a b}']\nstdin = 'in/deck'\nkeep = 'all'",
        f"""[templates]\n'in/deck' = 'deck'\n[variables]\n'a b' = '{nasty}'\non = true
        n = {{ low = 1, high = 9, type = 'integer' }}
        [objectives]\ny = 'min'\n[outputs]\ny = 'y ={{number}}'""",
    )
    with kept_calls(problem := bench.load(), bench.results, 1, ()) as kept:
        folder = bench.results / kept.simulate(problem.decode(np.ones((1, 1)))).folder[0]
    assert (folder / "argument").read_bytes() == nasty.encode()
    expected = b"\xb5 " + nasty.encode() + b"|009|${n}|{ other }|true\r\n"
    assert (folder / "given").read_bytes() == expected


@pytest.mark.parametrize(
    ("pattern", "log", "value"),
    [
        ("y ={number}", "y = 1\ny = -2.5D+03\n", -2500),
        ("y ={number}", "y =.5-100", 0.5e-100),
        ("y ={number}", "y = 1.5E+00-2.000E+00", 1.5),
        ("y ={number}", "y = 1.500-200.000", 1.5),
        ("y ={number}", "y = 1\ny = -Infinity", -np.inf),
        ("y ={number}", "y = 1\ny = ******", "not a number"),
        ("y ={number}", "z = 1", "no output"),
        (r"y = ([\d.E+-]+)", "y = 1.5d-02", 0.015),
        (r"^y = (\S+)$", "y = 2\r\nxy = 3\r\n", 2),
    ],
)
def test_the_last_match_is_read_as_fortran_writes_it(tmp_path, pattern, log, value):
    (tmp_path / "log").write_bytes(log.encode())
    if isinstance(value, str):
        with pytest.raises(CallFailed, match=f"^{value}"):
            Pick(pattern, "log").read("y", tmp_path)
    else:
        assert Pick(pattern, "log").read("y", tmp_path) == value


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(allow_nan=False))
def test_a_number_survives_the_deck_and_the_log(tmp_path_factory, x):
    folder = tmp_path_factory.getbasetemp()
    (folder / "log").write_text(fill("y = {x}", {"x": x}))
    assert Pick("y ={number}", "log").read("y", folder) == x


def test_the_bracket_example_matches_beam_theory():
    design = {"height": [100], "wall": [5], "webs": [2], "width": [40], "material": ["steel"]}
    row = load_problem_file(EXAMPLES / "own-command/bracket.toml").evaluate(design).iloc[0]
    inertia = 2 * (40 * 5**3 / 12 + 40 * 5 * 47.5**2) + 10 * 90**3 / 12
    assert row["deflection"] == pytest.approx(2000 * 600**3 / (3 * 210e3 * inertia))


def test_the_fin_example_lies_between_the_exact_fins_of_least_and_most_radiation():
    design = {"length": [0.05], "thickness": [0.002], "taper": [1.0]}
    row = load_problem_file(EXAMPLES / "own-deck/fin.toml").evaluate(design).iloc[0]
    film = 40 + 0.8 * 5.67e-8 * np.array([(T**2 + 300**2) * (T + 300) for T in (410, 450)])
    m = np.sqrt(2 * film / (200 * 0.002))
    low, high = 200 * 0.002 * m * np.tanh(m * 0.05) * 150
    assert low < row["heat"] < high
    assert row["mass"] == pytest.approx(2700 * 0.05 * 0.002)
