"""Studies on an external solver, end to end."""

import os
import signal
import subprocess
import sys
from collections import Counter

import pytest

import surrobench as sb
from surrobench.core.errors import SimulatorError

ANSWER = 'echo "{\\"y\\": $1}" > "$2"\n'
# Once seven calls have begun, the later ones hang for as long as the file `hang` is there.
HANG = """if [ -e "$3/hang" ] && [ "$(wc -l < "$3/calls.log")" -gt 7 ]; then
  setsid sleep 300 &
  echo "$1" >> "$3/hung"; sleep 300
fi
"""


def run(bench, strategies=("random",), budget=12, seeds=1, out=None):
    study = sb.Study(
        problems=[str(bench.folder / "problem.toml")],
        strategies=list(strategies), budget=budget, seeds=seeds,
    )  # fmt: skip
    return sb.run(study, out or bench.results, jobs=1, report=False, quiet=True)


def start(bench, seeds, **environment):
    bench.write(
        "study.toml",
        f"problems = ['problem.toml']\nstrategies = ['random']\nbudget = 12\nseeds = {seeds}",
    )
    return subprocess.Popen(
        [sys.executable, "-c", "from surrobench.cli import main; main()",
         "run", "study.toml", "--out", "results", "--jobs", "2"],
        cwd=bench.folder, env=os.environ | environment, stderr=subprocess.PIPE, text=True,
        start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("send", "number", "seeds"),
    [
        (os.killpg, signal.SIGKILL, 2),
        (os.kill, signal.SIGKILL, 2),
        (os.kill, signal.SIGTERM, 1),
        (os.killpg, signal.SIGINT, 1),
    ],
)
def test_a_killed_study_leaves_nothing_and_repeats_no_finished_call(bench, send, number, seeds):
    bench.shell(HANG + ANSWER)
    hang = bench.write("hang", "")
    study = start(bench, seeds)
    assert bench.eventually(lambda: len(bench.lines("hung")) == 2)
    assert bench.survivors() and len(bench.scratch()) == 2
    send(study.pid, number)
    study.communicate()
    assert bench.eventually(lambda: not bench.survivors() and not bench.scratch())
    hang.unlink()
    resumed = run(bench, seeds=seeds).evaluations
    repeated = Counter(bench.lines()) - Counter(set(bench.lines()))
    hung = Counter(bench.lines("hung"))
    checks = sb.load(bench.results).stored.manifest.problems["problem"].checks
    assert repeated.total() <= hung.total() + checks <= 2 + 8
    unbroken = run(bench, seeds=seeds, out=bench.folder / "unbroken").evaluations
    assert resumed[["x", "y", "failure"]].equals(unbroken[["x", "y", "failure"]])


def test_a_broken_solver_stops_the_study_with_its_own_words_and_it_goes_on_once_mended(bench):
    words = 'echo "threads: ${OMP_NUM_THREADS}"; echo "no licence"; exit 9'
    bench.shell(f'[ -e "$3/licence" ] || {{ {words}; }}\n' + ANSWER)
    study = start(bench, 4, OMP_NUM_THREADS="3")
    errors = study.communicate()[1]
    assert study.returncode == 2 and "Traceback" not in errors
    assert "threads: 3" in errors and "no licence" in errors
    assert len(bench.lines()) < 24
    bench.write("licence", "")
    assert run(bench, seeds=4).runs["failures"].sum() == 0


def test_a_study_too_small_to_give_up_is_not_called_done_either(bench):
    bench.shell("exit 1")
    with pytest.raises(SimulatorError):
        run(bench, budget=3)


def test_runs_share_their_initial_design_and_each_is_charged(bench):
    bench.shell(ANSWER)
    same = {"name": "random", "design": "lhs", "design_size": 6}
    results = run(bench, [same, {"name": "ei", "design_size": 6}], budget=7)
    assert results.runs["evaluations"].tolist() == [7, 7]
    assert len(bench.lines()) == 8 + 2  # two repeats look for noise


def test_failures_are_charged_and_an_edit_recomputes(bench):
    bench.shell("case $1 in 0.[0-2]*) exit 4;; esac\n" + ANSWER)
    rows = run(bench, budget=20).evaluations
    failed = rows["x"] < 0.3
    assert failed.any() and rows["y"].isna().equals(failed)
    assert set(rows["failure"][failed]) == {"exit status 4"}
    assert all((bench.results / each / "log.txt").exists() for each in rows["call_folder"][failed])
    bench.shell(ANSWER)
    assert run(bench, budget=20).runs["failures"].tolist() == [0]
    assert len(bench.lines()) == 40 + 2 * 2 + 1  # repeats for noise, and one of the first failure


@pytest.mark.parametrize(("noisy", "calls"), [("false", 3), ("true", 12)])
def test_only_legal_values_are_run_and_repeated_only_if_noisy(bench, noisy, calls):
    rest = "[variables]\nx.choices = [1, 2.18, 4]\n[objectives]\ny = 'min'"
    bench.shell(ANSWER, f"noisy = {noisy}", rest)
    assert run(bench).runs["evaluations"].tolist() == [calls]
    assert len(bench.lines()) >= calls and set(map(float, bench.lines())) == {1, 2.18, 4}


def test_a_dry_run_calls_nothing_and_leaves_no_folder(bench, command):
    bench.shell("true")
    bench.write("s.toml", "problems = 'problem.toml'\nstrategies = 'random'\nbudget = 7\nseeds = 3")
    status, out, _ = command("run", "s.toml", "--dry-run")
    assert status == 0 and "21 calls" in out
    assert not bench.lines() and not bench.results.exists()
