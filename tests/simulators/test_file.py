"""Reading a problem file: its keys, its identity, and calibration."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import surrobench as sb
from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.simulators.file import load_problem_file

CALIBRATION = Path(__file__).parents[2] / "problems" / "calibration"
X = "[variables]\nx = { low = 0, high = 1 }\n"
Y = "[objectives]\ny = 'min'\n"
RUN = "command = ['solver', '{input}']\n"
ANSWER = 'echo "{\\"y\\": $1}" > "$2"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"timeuot = 3\n{X}{Y}", "did you mean 'timeout'"),
        (f"{X}[objective]\ny = 'min'", "did you mean 'objectives'"),
        (f"[variables]\nx = {{ low = 0, hihg = 1 }}\n{Y}", "variable 'x'.*did you mean 'high'"),
        (f"[variables]\nx = {{ low = 2, high = 1 }}\n{Y}", "variable 'x'.*above high"),
        (f"[variables]\nx = {{ low = 0 }}\n{Y}", "variable 'x' needs"),
        (f"[variables]\nx = [0, 1]\n{Y}", "variable 'x': write"),
        (f"[variables]\nx = {{ choices = [] }}\n{Y}", "variable 'x'"),
        (f"[variables]\nx = {{ choices = [[1], [2]] }}\n{Y}", "variable 'x'"),
        (f"[variables]\nx = {{ choices = [1, 2], low = 1 }}\n{Y}", "not both"),
        (f"[variables]\nseed = 1\n{Y}", "'seed' is a column"),
        (f"{X}[objectives]\nx = 'min'", "used twice"),
        (f"{X}[objectives]\ny = 'minimise'", "'min' or 'max'"),
        (f"{X}{Y}[constraints]\ng = {{ equal = 1 }}", "constraint 'g'.*tolerance"),
        (f"{X}{Y}[constraints]\ng = 250", "constraint 'g'.*'max'"),
        (f"{X}{Y}[outputs]\ny = {{ shape = [3] }}", "is an array"),
        (f"command = 'solver {{input}}'\n{X}{Y}", "is a list"),
        (f"{RUN}function = 'a.py:f'\n{X}{Y}", "not both"),
        (f"{RUN}timeout = 0\n{X}{Y}", "timeout = 0"),
        (f"{RUN}depends = ['mesh.msh']\n{X}{Y}", "no 'mesh.msh'"),
        (f"command = ['python', 'model.py']\n{X}{Y}", "write '{here}/model.py'"),
        (f"command = ['solver', '{{ouput}}']\n{X}{Y}", "did you mean {output}"),
        (f"command = ['solver', '{{x:d}}']\n{X}{Y}", "cannot write"),
        (f"command = ['solver']\ntemplates.a = 'model.py'\n{X}{Y}", "'x' never reaches"),
        (f"{RUN}templates.a = 'absent'\n{X}{Y}", "absent: No such file"),
        (f"{RUN}templates.'../a' = 'model.py'\n{X}{Y}", "within the call's own folder"),
        (f"{RUN}{X}{Y}[outputs]\ny = {{ pattern = '(.)', file = '/old' }}", "own folder"),
        (f"{RUN}{X}{Y}[outputs]\ny = 'y ='", "output 'y'.*exactly one"),
        (f"{RUN}{X}{Y}[outputs]\ny = 'y = ('", "not a regular expression"),
        (f"function = 'model.py'\n{X}{Y}", "file.py:name"),
        (f"function = 'model.py:simulat'\n{X}{Y}", "did you mean 'simulate'"),
        (f"function = 'model.py:simulate'\n{X}z = 1\n{Y}", "argument 'z'"),
        (f"ideal = [0]\n{X}{Y}", "'nadir' needs"),
        (f"ideal = [1]\nnadir = [0]\n{X}{Y}", "better than its nadir"),
        (f"{X}[objectives]\ny.match.a = {{ target = 1, wieght = 2 }}", "did you mean 'weight'"),
    ],
)
def test_bad_input_names_the_file_and_the_fix(bench, text, message):
    bench.write("model.py", "def simulate(x): ...")
    with pytest.raises(InputError, match=r"problem\.toml: .*" + message):
        load_problem_file(bench.write("problem.toml", text))


def test_goals_constraints_and_known_values(bench):
    bench.file(
        "ideal = { z = 9, y = 0 }\nnadir = [4, 2]",
        f"{X}{Y}z = 'max'\n[constraints]\ny.min = 0\nh = {{ equal = 3, tolerance = 0.5 }}\n"
        "[outputs]\nnote = { unit = 's' }",
    )
    problem = bench.load()
    assert problem.outputs == (
        Output("y", "min", low=0),
        Output("z", "max"),
        Output("h", low=2.5, high=3.5),
        Output("note", unit="s"),
    )
    assert (problem.ideal, problem.nadir) == ((0, 9), (4, 2))
    with pytest.raises(InputError, match=r"has no simulator; .* 'command'"):
        bench.simulate(0.5)


def test_a_history_has_equal_steps_up_to_the_end_of_the_transient(bench):
    bench.file("transient = 'x'", X + "[outputs]\nT = { shape = [4], history = true }")
    assert bench.load().transient == "x"
    assert bench.load().outputs[0].layout.instants.tolist() == [0.25, 0.5, 0.75, 1]
    with pytest.raises(InputError, match="unknown variable 'time'"):
        bench.load(transient="time")


def test_calls_survive_new_bounds_goals_limits_and_a_move(bench, tmp_path_factory):
    bench.shell(ANSWER)
    before = bench.load().identity
    bench.simulate(0.5)
    moved = tmp_path_factory.mktemp("with space") / "copy"
    shutil.copytree(bench.folder, moved)
    bench.__init__(moved)
    assert bench.load(max_parallel=2, keep="all").identity == before
    bench.shell(ANSWER, "timeout = 99", X.replace("1", "2") + Y.replace("min", "max"))
    assert bench.load().identity != before
    assert bench.simulate(0.5).outputs["y"] == [0.5] and len(bench.lines()) == 1


@pytest.mark.parametrize("edited", ["run.py", "helper.py", "deck", "my mesh.txt", "data/table"])
def test_an_edit_to_any_file_of_a_command_gives_a_new_simulator(bench, edited):
    (bench.folder / "data").mkdir()
    bench.write("run.py", "import helper\n")
    bench.write("deck", "{x}\nINCLUDE '{here}/my mesh.txt'\n")
    for name in ("helper.py", "my mesh.txt", "data/table", "run.log", "notes"):
        bench.write(name, "")
    bench.file(
        "command = ['python', '{here}/run.py', '--log={here}/run.log']\n"
        "templates.deck = 'deck'\ndepends = ['data']"
    )
    before = bench.load()
    bench.write("run.log", "more")
    bench.write("notes", "more")
    assert bench.load().identity == before.identity
    bench.write(edited, (bench.folder / edited).read_text() + "# more")
    assert bench.load().identity != before.identity
    assert bench.load().function.identity != before.function.identity


def test_an_edit_to_what_a_function_imports_is_run(bench):
    bench.function("import neighbour\nreturn neighbour.K * x")
    bench.write("neighbour.py", "K = 2")
    assert bench.simulate(0.5).outputs["y"] == [1]
    bench.write("neighbour.py", "K = 3.0")
    assert bench.simulate(0.5).outputs["y"] == [1.5]


def test_a_match_is_weighted_and_new_targets_cost_no_call(bench):
    script = """echo '{"a": 1, "b": 2, "c": 3, "curve": [1, 2]}' > "$2" """
    targets = "b = { target = 0, weight = 3 }\nc = { target = 2, sigma = 0.5 }\ncurve = [0, 4]"
    for a in (3, 6):
        bench.shell(script, rest=f"{X}[objectives.misfit.match]\na = {a}\n{targets}")
        outputs = bench.simulate(0.5).outputs
        assert outputs["misfit"] == [(a - 1) ** 2 + 3 * 4 + 4 + (1 + 4)]
    assert outputs["b"] == [2] and len(bench.lines()) == 1


def test_a_table_supplies_the_bounds_and_may_be_matched(bench):
    bench.write("runs.csv", "x,a\n" + "".join(f"{x},{2 * x}\n" for x in range(2, 10)))
    bench.file(
        "table = 'runs.csv'\nsurrogate = 'linear'", "variables.x = {}\nobjectives.e.match.a = 8"
    )
    assert (bench.load().variables[0].low, bench.load().variables[0].high) == (2, 9)
    assert bench.simulate(5.5).outputs["e"] == pytest.approx([9])


def test_the_calibration_example_recovers_its_parameters(tmp_path):
    truth = {"mass": 12, "stiffness": 48_000, "damping": 380}
    entry = {"name": str(CALIBRATION / "mount.toml"), "in_process": True}
    study = sb.Study(problems=[entry], strategies=["ei"], budget=60, seeds=1)
    best = sb.run(study, tmp_path, jobs=1, report=False, quiet=True).fronts.iloc[0]
    assert {name: best[name] for name in truth} == pytest.approx(truth, rel=0.02)
    # A good fit identifies the parameters only if the Jacobian has full rank.
    steps = np.array(list(truth.values())) * np.vstack([np.ones(3), 1 + 1e-5 * np.eye(3)])
    levels = sb.problem(entry["name"]).evaluate(dict(zip(truth, steps.T, strict=True)))
    levels = levels.filter(like="level").to_numpy()
    assert np.linalg.cond(levels[1:] - levels[0]) < 10
