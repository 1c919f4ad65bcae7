import tracemalloc

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.layout import Layout
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.report.render import render
from surrobench.report.section import Plot, Text
from surrobench.report.sections.fields import section
from surrobench.study.accuracy import fields
from surrobench.study.accuracy.snapshots import read_parameters, read_snapshots
from surrobench.surrogates.fields import basis

SHARES = np.arange(1, 11) / 10
NODES = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 0.5]])
TRIANGLES = np.array([[0, 1, 2], [1, 2, 3], [1, 3, 4]])


def warm(designs):
    clock = np.outer(designs["rate"] * designs["time"], SHARES)
    T = 1e4 - np.exp(-clock[..., None] * (1 + NODES @ [1, 0.3]))
    return {"field": T, "last": T[:, -1], "probes": T[..., :2], "bare": T[:, 0]}


PLATE = Problem(
    "plate",
    (Variable("rate", 1, 2), Variable("time", 0.5, 1)),
    (
        Output("field", shape=(10, 5), layout=Layout(SHARES, nodes=NODES, triangles=TRIANGLES)),
        Output("last", shape=(5,), layout=Layout(nodes=NODES, end_of="field")),
        Output("probes", unit="°C", shape=(10, 2), layout=Layout(SHARES, probes=("$a_", "<b>"))),
        Output("bare", shape=(5,)),
    ),
    warm,
    transient="time",
)


def fold(seed):
    X = np.random.default_rng(seed).random((17, 2))
    return X[:10], warm(PLATE.decode(X[:10])), X[10:], warm(PLATE.decode(X[10:]))


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_errors_summed_in_blocks_are_those_of_their_definitions(monkeypatch):
    monkeypatch.setattr(fields, "BLOCK", 150)
    folds, model = [fold(0), fold(1)], sb.surrogate("pod", regressor="linear", modes=2)
    scores, sample = fields.assess_field(model, PLATE, PLATE.outputs[0], folds)
    true = np.vstack([test["field"] for *_, test in folds])
    predicted = np.vstack([model.fit(X, y["field"]).predict(Z) for X, y, Z, _ in folds])
    error = predicted - true
    assert scores["rmse"] == pytest.approx(rms(error))
    assert sample["fold_rmse"] == pytest.approx([rms(error[:7]), rms(error[7:])])
    assert scores["nrmse"] == pytest.approx(rms(error) / rms(true - true.mean(axis=0)))
    assert scores["max_error"] == pytest.approx(np.abs(error).max())
    assert scores["peak_error"] == pytest.approx(rms(predicted.max((1, 2)) - true.max((1, 2))))
    parts = scores["truncation_rmse"], scores["regression_rmse"]
    assert min(parts) > 0
    assert np.hypot(*parts) == pytest.approx(scores["rmse"])


def test_cross_validation_holds_one_copy_of_the_snapshots_and_their_modes(tmp_path, monkeypatch):
    monkeypatch.setattr(fields, "BLOCK", 20_000)
    monkeypatch.setattr(basis, "BLOCK", 20_000)
    rng = np.random.default_rng(0)
    np.save(tmp_path / "s.npy", snapshots := rng.random((60, 20_000)))
    table = pd.DataFrame({"a": rng.random(60), "batch": np.arange(60) % 3})
    keys = {"snapshots": tmp_path / "s.npy", "surrogates": ["pod"], "group": "batch"}
    tracemalloc.start()
    sb.fit(table, "a", **keys, out=tmp_path / "out", jobs=1, report=False, quiet=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.2 * snapshots.nbytes  # two thirds are trained on; the file itself is mapped


def test_a_scalar_surrogate_is_wrapped_in_pod():
    plain, wrapped = (
        fields.assess_field(model, PLATE, PLATE.outputs[0], [fold(0)])[0]["rmse"]
        for model in (sb.surrogate("quadratic"), sb.surrogate("pod", regressor="quadratic"))
    )
    assert plain == wrapped


def test_a_study_of_arrays_is_drawn_and_says_who_saw_the_histories(tmp_path):
    study = sb.Study(problems=[PLATE], surrogates=["linear", "transient"], sizes=[8], seeds=1)
    results = sb.run(study, out=tmp_path, jobs=1, report=False, quiet=True)
    rmse = results.runs.pivot(index="output", columns="method", values="rmse")
    assert (rmse["transient"] < rmse["linear"] / 20)[["field", "last", "probes"]].all()
    blocks = list(section(results))
    (note,) = (each.text for each in blocks if isinstance(each, Text))
    assert note.startswith("transient learned last from field")
    plots = {each.name: each for each in blocks if isinstance(each, Plot)}
    drawn = {
        "fields-plate-field": "error of linear",
        "fields-plate-last": "predicted by transient",
        "histories-plate-probes": "$a_",
        "histories-plate-bare": "index of the value",
        "training-plate-probes": "share of the run",
        "singular-values-plate-probes": "&lt;b&gt;",
        "coefficients-plate-probes": "test R²",
    }
    for name, text in drawn.items():
        assert text in render(plots[name])[0].decode()


def test_snapshots_are_the_same_from_an_array_and_a_table(tmp_path):
    values = np.random.default_rng(0).random((6, 4))
    np.save(tmp_path / "s.npy", values.reshape(6, 2, 2))
    np.savetxt(tmp_path / "s.txt", values)
    pd.DataFrame(values, columns=list("abcd")).to_csv(tmp_path / "s.csv")
    for name in ("s.npy", "s.txt", "s.csv"):
        assert read_snapshots(tmp_path / name, 6) == pytest.approx(values)
    np.save(tmp_path / "p.npy", np.arange(6))
    assert read_parameters(tmp_path / "p.npy").to_dict("list") == {"p1": list(range(6))}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones((3, 2)), "transpose"),
        (np.array([[1, 2], [3, np.nan]]), "value 2 of run 2"),
        (np.array([{}, {}]), "not a plain array"),
        (np.ones((2, 2), complex), "complex"),
    ],
)
def test_bad_snapshots_are_refused(tmp_path, values, message):
    np.save(tmp_path / "s.npy", values)
    with pytest.raises(InputError, match=message):
        read_snapshots(tmp_path / "s.npy", 2)


def test_a_transposed_mesh_is_refused():
    with pytest.raises(InputError, match="rows of 2 numbers"):
        Layout(nodes=NODES.T)
