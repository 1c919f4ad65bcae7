"""A finished study answers at once, and never with a stale answer."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import surrobench as sb
from surrobench.storage.files import write_files
from surrobench.storage.folder import claim

FILES = {
    "s.toml": """
problems = ["p.toml"]
strategies = ["random", "method.py:walk", { name = "method.py:walk", label = "inner", surrogate = "inner.py:Inner" }]
budget = 4
seeds = 2
start_from = "past.csv"
""",  # noqa: E501
    "p.toml": """
function = "solver.py:f"
in_process = true
depends = ["mesh/*.msh"]
optimum = 0
variables.x = { low = 0, high = 1 }
objectives.y = "min"
""",
    "solver.py": "def f(x):\n    return {'y': 1 + x}\n",
    "mesh/a.msh": "1",
    "past.csv": "x,y\n0.9,1.9\n",
    "step.py": "STEP = 1\n",
    "method.py": """
from step import STEP

def walk(oracle, rng, surrogate="default.py:Default"):
    oracle.evaluate(STEP * rng.random((4, 1)))
""",
    "inner.py": "from sklearn.linear_model import Ridge\nclass Inner(Ridge): size = 1\n",
    "default.py": "from sklearn.linear_model import Ridge\nclass Default(Ridge): size = 1\n",
}


@pytest.fixture
def builds(monkeypatch):
    """Stand in for the report, whose figures take seconds, and count how often it is built."""
    built = []

    def build(results):
        built.append(write_files(results.stored.folder, {"report.html": b"page"}))

    monkeypatch.setattr("surrobench.report.build.build_report", build)
    return built


@pytest.fixture
def again(tmp_path, command, builds):
    """Finish a study. The function runs it again: (what it prints, runs made, reports built)."""
    (tmp_path / "mesh").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(*words):
        builds.clear()
        status, out, err = command("run", "s.toml", "--jobs", 1, *words)
        assert status == 0, err
        return out, int(re.findall(r"(\d+) runs to make", err)[-1]), len(builds)

    run.first, *counts = run()
    assert counts == [6, 1]
    return run


def edit(file, old, new):
    """Neither the size of the file nor its time gives the edit away."""
    stat, text = file.stat(), file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_a_finished_study_makes_nothing_and_still_checks_its_arguments(again, command):
    assert len(sb.run("s.toml", quiet=True).runs) == 6
    assert again() == (again.first, 0, 0)
    assert command("run", "s.toml", "--jobs", 0)[0] == 2
    with claim(Path("results/s")):
        assert "another command" in command("run", "s.toml")[2]


@pytest.mark.parametrize(
    ("file", "old", "new", "runs"),
    [
        ("s.toml", "budget = 4", "budget = 3", 6),
        ("s.toml", '"inner"', '"outer"', 0),
        ("p.toml", "optimum = 0", "optimum = 1", 0),
        ("p.toml", "high = 1", "high = 2", 6),
        ("solver.py", "1 + x", "2 - x", 6),
        ("mesh/a.msh", "1", "2", 6),
        ("past.csv", "1.9", "0.1", 6),
        ("step.py", "1", "0", 4),
        ("inner.py", "size = 1", "size = 2", 2),
        ("default.py", "size = 1", "size = 2", 2),
    ],
)
def test_an_edit_gets_the_answer_of_a_new_folder(again, tmp_path, file, old, new, runs):
    edit(tmp_path / file, old, new)
    out, made, built = again()
    assert (made, built) == (runs, 1)
    assert out == again("--out", "new")[0]


def test_a_new_file_that_depends_matches_and_other_seeds_are_noticed(again, tmp_path):
    (tmp_path / "mesh/b.msh").touch()
    assert again()[1:] == (6, 1)
    assert again("--seeds", 3)[1:] == (3, 1)
    assert again() == (again.first, 0, 1)


@pytest.mark.parametrize(
    ("pattern", "runs", "reports"),
    [("runs/*", 1, 1), ("manifest.json", 0, 0), ("report.html", 0, 1), (".report", 0, 1)],
)
def test_a_deleted_file_is_made_again(again, tmp_path, pattern, runs, reports):
    next((tmp_path / "results/s").glob(pattern)).unlink()
    assert again() == (again.first, runs, reports)


@pytest.mark.parametrize(("pattern", "runs"), [("runs/*", 1), (".report", 0)])
def test_a_file_cut_short_is_not_trusted(again, tmp_path, pattern, runs):
    file = next((tmp_path / "results/s").glob(pattern))
    file.write_bytes(file.read_bytes()[:-9])
    assert again()[:2] == (again.first, runs)


def test_damage_inside_a_journal_is_told(again, tmp_path, command):
    edit(next((tmp_path / "results/s/runs").iterdir()), '"designs": {', '"designs": [')
    status, _, err = command("run", "s.toml")
    assert status == 2 and "damaged" in err


def test_runs_made_without_a_report_outdate_the_kept_ranking(again, tmp_path):
    edit(tmp_path / "solver.py", "1 + x", "5 + x")
    edit(tmp_path / "past.csv", "1.9", "5.9")
    sb.run("s.toml", jobs=1, report=False, quiet=True)
    out, made, built = again()
    assert (made, built) == (0, 1) and out != again.first


def test_an_emulator_is_fitted_again_only_after_an_edit(again, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i / 10},1.{i}\n" for i in range(10)))
    emulated = "table = 't.csv'\nsurrogate = 'quadratic'\noptimum"
    (tmp_path / "p.toml").write_text(emulated + FILES["p.toml"].partition("optimum")[2])
    first = again()[0]
    with monkeypatch.context() as patch:
        patch.delattr("surrobench.simulators.emulator.emulate")
        assert again() == (first, 0, 0)
    edit(tmp_path / "t.csv", "1.3", "0.3")
    assert again()[1] == 6
    edit(tmp_path / "p.toml", "high = 1", "high = 2")
    assert again()[1] == 6


def test_a_crash_is_told_every_time(tmp_path, command, builds):
    (tmp_path / "m.py").write_text("def bad(oracle, rng):\n    raise ValueError('no')")
    (tmp_path / "s.toml").write_text("problems='branin'\nstrategies='m.py:bad'\nbudget=2\nseeds=1")
    for _ in range(2):
        status, _, err = command("run", "s.toml")
        assert status == 1 and "Crashed" in err and err.startswith("1 runs to make")


def test_a_problems_own_splits_are_read_again(run_study, monkeypatch):
    from surrobench.core.problem import Split

    def splits(rng):
        fold = {"x": rng.random(8)}, {"x": rng.random(3)}
        return [Split(os.environ["SPLIT"], [fold])]

    parts = [sb.Variable("x")], [sb.Output("y")], lambda d: {"y": d["x"]}
    problem = sb.Problem("p", *parts, splits=splits)
    for name in "ab":
        monkeypatch.setenv("SPLIT", name)
        runs = run_study(problems=[problem], surrogates=["quadratic"], seeds=1).runs
        assert runs["design"].tolist() == [name]


def test_our_source_or_a_librarys_version_makes_runs_again_and_no_call(tmp_path):
    shutil.copytree(Path(sb.__file__).parent, source := tmp_path / ".site/surrobench")
    no_report = "from contextlib import nullcontext as writing\ndef build_report(results): pass"
    (source / "report/build.py").write_text(no_report)
    log = "open(__file__ + '.log', 'a').write('.')"
    (tmp_path / "f.py").write_text(f"def f(x):\n    {log}\n    return x if x < 0.7 else None")
    problem = FILES["p.toml"].partition("optimum = 0")[2]
    (tmp_path / "p.toml").write_text("function = 'f.py:f'\nin_process = true" + problem)
    (tmp_path / "s.toml").write_text(
        "problems='p.toml'\nsurrogates='quadratic'\nsizes=8\ntest_size=4\nseeds=1"
    )

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(source.parent)}
        return subprocess.run(
            [sys.executable, *words], cwd=tmp_path, capture_output=True, check=True, env=environment
        )

    def run():
        return python("-X", "importtime", "-m", "surrobench", "run", "s.toml")

    def key():
        return python("-c", "from surrobench.storage.keys import key; print(key())").stdout

    first, second = run(), run()
    paid = (tmp_path / "f.py.log").read_text()
    assert second.stdout == first.stdout and b"0 runs to make (1 stored" in second.stderr
    for library in (b"sklearn", b"pandas", b"scipy"):
        assert library in first.stderr and library not in second.stderr
    before, text = key(), (module := source / "designs/d_optimal.py").read_text()
    module.write_text(text + "# edited\n")
    assert key() != before
    module.write_text(text)
    assert key() == before
    (newer := source.parent / "scikit_learn-99.0.dist-info").mkdir()
    (newer / "METADATA").write_text("Name: scikit-learn\nVersion: 99.0\n")
    assert b"1 runs to make" in run().stderr
    stored = sb.load(tmp_path / "results/s").stored
    (journal,) = tmp_path.glob(f"results/s/runs/{stored.manifest.runs[0].key}.jsonl")
    assert stored.manifest.versions["scikit-learn"] == "99.0" and '"99.0"' in journal.read_text()
    assert (tmp_path / "f.py.log").read_text() == paid


def test_an_edit_to_a_module_named_inside_an_option_changes_the_runs(
    run_study, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    model = {"name": "ensemble", "members": ["own_member:Inner", "knn"]}

    def journals(text):
        (tmp_path / "own_member.py").write_text(text)
        run_study(problems=["branin"], surrogates=[model], sizes=[10], seeds=1)
        return len(list(tmp_path.glob("results/runs/*.jsonl")))

    text = FILES["inner.py"]
    assert [journals(each) for each in (text, text, text.replace("1", "2"))] == [1, 1, 2]
