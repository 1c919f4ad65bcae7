"""Study files, and the user's own methods in them."""

import threading

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import surrobench as sb
from surrobench.core.registry import Registry

OWN = """
import numpy as np

class Corner:
    def __init__(self, at: float = 0.0):
        self.at = at
    def __call__(self, oracle, rng):
        oracle.evaluate(np.full(oracle.dimension, self.at))

def greedy(models, history, rng, candidates: int = 50):
    X = rng.random((candidates, history.X.shape[1]))
    return X[np.argmin(models.predict(X)[:, 0])]
"""


def test_methods_by_file_by_module_and_as_objects(run_study, tmp_path, one_worker):
    (tmp_path / "own.py").write_text(OWN)
    results = run_study(
        problems=["branin"],
        strategies=[
            {"name": "own.py:Corner", "at": 1},
            {"name": "own.py:greedy", "design_size": 6},
        ],
        surrogates=["sklearn.linear_model:Ridge", ExtraTreesRegressor(5)],
        budget=9,
        seeds=1,
        jobs=2,
    )
    assert results.runs["method"].tolist() == [
        "Corner",
        "greedy+Ridge",
        "greedy+ExtraTreesRegressor",
    ]
    assert results.runs["evaluations"].tolist() == [1, 9, 9]
    assert results.evaluations[["x1", "x2"]].iloc[0].tolist() == [10, 15]
    assert results.predictions.groupby("method").size().tolist() == [3, 3]


def test_an_object_that_cannot_be_pickled_runs_and_is_never_reused(run_study, one_worker):
    lock, starts = threading.Lock(), []

    def guarded(oracle, rng):
        with lock:
            starts.append(oracle.evaluate(np.zeros(2)))

    for _ in range(2):
        run_study(problems=["branin"], strategies=[guarded], budget=1, seeds=2, jobs=2)
    assert len(starts) == 4


def test_another_package_registers_a_name(tmp_path, monkeypatch):
    info = tmp_path / "plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[surrobench.strategies]\nmine = math:hypot\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry("strategy", "surrobench.strategies", {}).load("mine")(3, 4) == 5


def test_entries_that_differ_only_in_options_get_labels_of_their_own(run_study):
    problems = [{"name": "ackley", "dimension": d} for d in (2, 3)]
    runs = run_study(problems=problems, strategies=["random"], budget=2, seeds=1).runs
    assert runs["problem"].tolist() == ["ackley (dimension=2)", "ackley (dimension=3)"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budjet": 5}, "did you mean 'budget'"),
        ({"budget": 0}, "budget = 0"),
        ({"budget": None}, "'budget' is needed"),
        ({"budget": 10**9}, "1000000"),
        ({"seeds": 1e9}, "seeds"),
        ({"seeds": 10**9}, "10,000"),
        ({"seeds": [1, 1]}, "twice"),
        ({"sizes": [5]}, "'sizes' has no use"),
        ({"problems": ["brannin"]}, "did you mean 'branin'"),
        ({"problems": ["nowhere.toml"]}, "nowhere.toml"),
        ({"problems": [{"name": "zdt1", "dimensions": 3}]}, "did you mean 'dimension'"),
        ({"strategies": [{"name": "ei", "batch": 0}]}, "batch = 0"),
        ({"strategies": [{"name": "ei", "design": "lhc"}]}, "did you mean 'lhs'"),
        ({"strategies": [{"batch": 2}]}, "needs a 'name'"),
        ({"strategies": ["random", "random"]}, "listed twice"),
        ({"strategies": ["absent.py:walk"]}, "no such file"),
        ({"strategies": [lambda x: x]}, "callable of"),
        ({"surrogates": ["krigging"]}, "did you mean 'kriging'"),
        ({"surrogates": ["collections:OrderedDict"]}, "OrderedDict"),
    ],
)
def test_bad_input_is_refused_before_any_work(run_study, tmp_path, change, message):
    with pytest.raises(sb.InputError, match=message):
        run_study(**{"problems": ["branin"], "strategies": ["random"], "budget": 5} | change)
    assert not (tmp_path / "results").exists()
