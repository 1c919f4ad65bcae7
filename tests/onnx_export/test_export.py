import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.analysis.fit import SURROGATES
from surrobench.api.fit import fit as fit_function
from surrobench.surrogates import trees

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

ALLOYS = ["alu", "brass", "steel"]
ENDS = ("", "_low", "_high")


@pytest.fixture
def fit(tmp_path):
    def fit(table, inputs="rest", outputs="y", surrogates=("linear",), **keys):
        keys = {"out": tmp_path / "results", "export": tmp_path / "m.onnx", **keys}
        keys |= {"jobs": 1, "report": False, "quiet": True}
        return fit_function(table, inputs, outputs, surrogates=surrogates, **keys)

    return fit


def rows(count, seed=0, margin=0.0):
    """An input with a large offset, one that spans decades, a choice and a constant."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-margin, 1 + margin, (2, count))
    k = rng.integers(3, size=count)
    table = {"a [K]": 1e4 + a, "b": 10 ** (4 * b), "alloy": np.take(ALLOYS, k), "g": 9.81}
    return pd.DataFrame(table).assign(y=1e6 + np.exp(2 * a) + np.sin(3 * b) + k / 2)


def run(path, X):
    session = onnxruntime.InferenceSession(path)
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, {"X": np.array(X, dtype=float)}), strict=True))


def assert_same(exported, predicted, span, output="y"):
    for name in (output + end for end in ENDS):
        assert exported[name].dtype == np.float64
        np.testing.assert_allclose(exported[name], predicted[name], rtol=0, atol=1e-5 * span)


def coded(table):
    return table.assign(alloy=table["alloy"].map(ALLOYS.index))


SMALL = {"random-forest": {"trees": 8}, "gradient-boosting": {"trees": 20, "depth": 3}}


@pytest.mark.parametrize(
    "surrogate",
    [
        *({"name": name} | SMALL.get(name, {}) for name in (*SURROGATES, "quadratic", "kriging")),
        *({"name": "rbf", "kernel": kernel} for kernel in ("thin-plate", "inverse-multiquadric")),
    ],
    ids=lambda each: "-".join(map(str, each.values())),
)
def test_a_model_predicts_as_its_surrogate_does(fit, tmp_path, surrogate):
    table = rows(40)
    found = fit(table, surrogates=[surrogate])
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    new = pd.concat([table, rows(200, 1, margin=0.2)], ignore_index=True).drop(columns="y")
    assert_same(run(tmp_path / "m.onnx", coded(new)), found.predict(new), np.ptp(table["y"]))


@pytest.mark.parametrize("kind", ["random-forest", "gradient-boosting", "binned"])
def test_rows_on_a_split_and_between_a_grids_levels(fit, tmp_path, monkeypatch, kind):
    if kind == "binned":
        monkeypatch.setattr(trees, "LARGE", 10)
        kind = "gradient-boosting"

    def grid(count):
        a, b = np.meshgrid(np.linspace(0.1, 0.7, count), np.geomspace(1, 1e3, count))
        return pd.DataFrame({"a": a.ravel(), "b": b.ravel()})

    table = grid(7).eval("y = 10 * a + log(b)")
    found = fit(table, surrogates=[{"name": kind} | SMALL[kind]])
    new = pd.concat([grid(13) * (1 + shift) for shift in (0, 2e-8, -2e-8)], ignore_index=True)
    predicted = found.predict(new)
    assert len(found.results.runs) == 3  # random folds, and each input's levels left out
    assert_same(run(tmp_path / "m.onnx", new), predicted, np.ptp(table["y"]))


def test_an_integer_between_its_steps(tmp_path):
    variables = [sb.Variable("n", 0, 20, type="integer", step=5), sb.Variable("x")]
    problem = sb.Problem("p", variables, [sb.Output("y")], lambda d: {"y": d["n"] + d["x"]})
    keys = {"out": tmp_path / "out", "jobs": 1, "report": False, "quiet": True}
    found = fit_function(problem, budget=10, surrogates=["linear"], **keys)
    found.export(tmp_path / "m.onnx")
    new = pd.DataFrame({"n": [5, 7, 25], "x": 0.5})
    exported = run(tmp_path / "m.onnx", new)
    assert exported["y"] == pytest.approx([5.5, 7.5, 25.5])
    assert_same(exported, found.predict(new), 20)


@pytest.mark.parametrize("surrogate", ["pod", "linear", "gp", "rbf"])
def test_snapshots(fit, tmp_path, surrogate):
    X, places = np.random.default_rng(0).random((64, 2)), np.linspace(0, 1, 30)
    fields = np.sin(2 * X[:, :1] + places) + X[:, 1:] * places**2
    count = 32 if surrogate == "pod" else 10
    np.save(tmp_path / "fields.npy", fields[:count])
    table = pd.DataFrame(X, columns=["a", "b"])
    found = fit(table[:count], (), (), [surrogate], snapshots=tmp_path / "fields.npy")
    exported = run(tmp_path / "m.onnx", X)
    assert_same(exported, found.predict(table), np.ptp(fields), "snapshots")
    inside = (exported["snapshots_low"] <= fields) & (fields <= exported["snapshots_high"])
    assert inside[count:].mean() > 0.8


def test_the_command_and_a_process_without_surrobench_agree(command, tmp_path):
    table = rows(30).assign(z=lambda t: np.log(t["b"]), grade=[6061, 7075] * 15)
    table.to_csv(tmp_path / "t.csv", index=False)
    new = table[["grade", "b", "alloy", "a [K]"]].assign(b=lambda t: t["b"] * 1.1)
    new.to_csv(tmp_path / "new.csv", index=False)
    np.save(tmp_path / "X.npy", coded(new).to_numpy(dtype=float))
    status, out, _ = command(
        "fit", "t.csv", "--inputs", ",".join(new), "--outputs", "y,z", "--choices", "grade",
        "--surrogates", "linear,rbf", "--predict", "new.csv", "--export", "m.onnx", "--jobs", 1,
    )  # fmt: skip
    script = (
        "import sys; sys.modules['surrobench'] = None; import numpy, onnxruntime\n"
        "s = onnxruntime.InferenceSession('m.onnx')\n"
        "found = s.run(None, {'X': numpy.load('X.npy')})\n"
        "numpy.savez('out', **{o.name: v for o, v in zip(s.get_outputs(), found)})"
    )
    subprocess.run([sys.executable, "-I", "-c", script], check=True, cwd=tmp_path)
    assert status == 0
    for output in "yz":
        predicted = pd.read_csv(io.StringIO(out))
        assert_same(np.load(tmp_path / "out.npz"), predicted, np.ptp(table[output]), output)


def test_metadata_and_rows_that_cannot_be_predicted(fit, tmp_path):
    table = rows(40)
    found = fit(table, surrogates=[{"name": "random-forest", "trees": 3}])
    facts = onnxruntime.InferenceSession(tmp_path / "m.onnx").get_modelmeta().custom_metadata_map
    (a, _, alloy, _), (y,) = json.loads(facts["inputs"]), json.loads(facts["outputs"])
    low, high = table["a [K]"].agg(["min", "max"])
    assert a == {"name": "a [K]", "unit": "K", "low": low, "high": high}
    assert (alloy["choices"], alloy["codes"]) == (ALLOYS, [0, 1, 2])
    assert (y["surrogate"], y["held_out_rmse"]) == ("random-forest", found.results.runs["rmse"][0])
    X = [[1e4, 5, 0, 9.81], [np.nan, 5, 0, 9.81], [1e4, -5, 0, 9.81], [1e4, 5, 3, 9.81]]
    for values in run(tmp_path / "m.onnx", X).values():
        assert np.isnan(values).tolist() == [False, True, True, True]


@pytest.mark.parametrize("surrogate", ["rbf", "gp"])
def test_a_constant_output(fit, tmp_path, surrogate):
    fit(rows(12).assign(y=2.5), "b", surrogates=[surrogate])
    assert run(tmp_path / "m.onnx", [[3.0], [7.0]])["y_high"] == pytest.approx([2.5, 2.5])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"surrogates": ["linear", "knn"]}, "'knn' cannot be exported"),
        ({"surrogates": [{"name": "pod", "regressor": "svr"}]}, "'pod' cannot be exported"),
        ({"outputs": ["y", "y_low"]}, "'y_low' twice"),
        ({"export": "t.csv"}, "ends in .onnx"),
    ],
)
def test_an_export_that_would_fail_is_refused_before_any_work(fit, tmp_path, keys, message):
    with pytest.raises(sb.InputError, match=message):
        fit(rows(12).assign(y_low=range(12)), "b", **keys)
    assert not list(tmp_path.iterdir())


def test_only_its_own_unedited_file_is_replaced(fit, tmp_path):
    path = tmp_path / "m.onnx"
    fit(rows(12), "b")
    first = path.read_bytes()
    fit(rows(13), "b")
    assert path.read_bytes() != first
    edited = onnx.load(path)
    edited.doc_string = "checked on the rig"
    for content in (edited.SerializeToString(), b"my notes", b""):
        path.write_bytes(content)
        with pytest.raises(sb.InputError, match="would be overwritten"):
            fit(rows(12), "b", out=tmp_path / "other")
        assert path.read_bytes() == content
    assert not (tmp_path / "other").exists()
