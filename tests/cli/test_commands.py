import io
import subprocess
import sys

import pandas as pd
import pytest

from surrobench.cli import COMMANDS
from surrobench.cli.catalogue import REGISTRIES

STUDY = 'problems = ["branin"]\nstrategies = ["random"]\nbudget = 5\nseeds = 2\n'


def test_help_and_list_load_no_heavy_library_and_importing_prints_nothing():
    code = (
        "import sys, surrobench, surrobench.cli as cli\n"
        "for words in (['--help'], ['list']):\n"
        "    cli.app(words, standalone_mode=False)\n"
        "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(f"  {name} " in done.stdout for name in COMMANDS)
    assert done.stdout.startswith("Usage") and not done.stderr


def test_run_prints_the_ranking_and_a_second_run_leaves_the_report_alone(command, tmp_path):
    (tmp_path / "tiny.toml").write_text(STUDY)
    status, out, _ = command("run", "tiny.toml", "--dry-run")
    assert (status, "10 simulator calls" in out, (tmp_path / "results").exists()) == (
        0,
        True,
        False,
    )
    status, out, err = command("run", "tiny.toml", "--jobs", 1, "--seeds", 3)
    assert status == 0 and "random" in out and "3 runs to make" in err
    report = tmp_path / "results/tiny/report.html"
    assert len(pd.read_csv(report.with_name("runs.csv"))) == 3
    written = report.stat().st_mtime_ns
    assert command("run", "tiny.toml", "--seeds", 3)[:2] == (0, out)
    assert report.stat().st_mtime_ns == written
    report.unlink()
    assert command("run", "tiny.toml", "--seeds", 3)[0] == 0 and report.exists()


def test_a_crashed_run_gives_status_1(command, tmp_path):
    (tmp_path / "bad.py").write_text("def bad(oracle, rng):\n    1 / 0\n")
    (tmp_path / "s.toml").write_text(STUDY.replace("random", "bad.py:bad"))
    status, _, err = command("run", "s.toml", "--jobs", 1)
    assert status == 1 and "ZeroDivisionError" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [(STUDY + "budjet = 3", "did you mean 'budget'"), ("problems = [", "not valid TOML"),
     (STUDY.replace("random", "randon"), "did you mean 'random'")],
)  # fmt: skip
def test_bad_input_gives_status_2_and_one_line(command, tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    status, out, err = command("run", "s.toml")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "s.toml" in err and message in err


def test_evaluate(command, tmp_path):
    (tmp_path / "d.csv").write_text("X1;x2\n1;1\n0,5;0\n")
    status, out, _ = command("evaluate", "rosenbrock", "d.csv", "--set", "dimension=2")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0 and list(table) == ["x1", "x2", "f", "failure"]
    assert table["f"].tolist() == pytest.approx([0, 100 * 0.25**2 + 0.25])


@pytest.mark.parametrize(  # one needs the user's own table
    "name", [k for k in REGISTRIES["problems"].built_in if k != "measured-cascades"]
)
def test_init_prints_a_study_with_nothing_to_refuse_or_skip(command, tmp_path, name):
    (tmp_path / "s.toml").write_text(command("init", name)[1])
    status, out, _ = command("run", "s.toml", "--dry-run")
    assert status == 0 and "0 skipped" in out


@pytest.mark.parametrize("kind", REGISTRIES)
def test_every_listed_name_can_be_shown(command, kind):
    names = [line.split()[0] for line in command("list", kind)[1].splitlines()]
    assert names == list(REGISTRIES[kind].entries)
    for name in names:
        if "extra 'peers'" not in REGISTRIES[kind].entries[name][1]:
            status, out, _ = command("show", name)
            assert status == 0 and "ptions" in out
