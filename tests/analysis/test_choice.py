import io

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from surrobench.api.fit import fit
from surrobench.report.answer import answers
from surrobench.report.build import chapters
from surrobench.report.sections.accuracy import section
from surrobench.report.terminal import ranking


class Off(RegressorMixin, BaseEstimator):
    """y = exp(8 a) for a in [0, 1], wrong by a known amount."""

    def __init__(self, shift=0.0, factor=1.0):
        self.shift, self.factor = shift, factor

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.factor * np.exp(8 * X[:, 0]) + self.shift


@pytest.fixture
def compare(tmp_path):
    def compare(table=None, **surrogates):
        a = np.linspace(0, 1, 60)
        table = pd.DataFrame({"a": a, "y": np.exp(8 * a)}) if table is None else table
        entries = [{"name": model, "label": label} for label, model in surrogates.items()]
        keys = {"out": tmp_path / "results", "jobs": 1, "report": False, "quiet": True}
        return fit(table, "rest", "y", surrogates=entries, **keys)

    return compare


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        (Off(factor=1.02), Off(factor=1.01), "second"),
        (Off(shift=5), Off(factor=1.02), "second"),  # 3 times the RMSE, 1/30 the relative error
        (Off(shift=0.5), Off(factor=1.02), "first"),  # 30 times the RMSE, 1/3 the relative error
        (Off(shift=-3), Off(factor=1.03), "second"),  # the first goes negative
        (Off(shift=1e-8), Off(), "first"),  # round-off
    ],
)
def test_relative_error_and_sign_count_beside_the_rmse(compare, first, second, winner):
    assert compare(first=first, second=second).winners == {"y": winner}


def test_the_answer_has_the_error_the_range_and_the_worst_place(compare):
    found = compare(shifted=Off(shift=-5), scaled=Off(factor=1.02))
    use, *rest = answers(found.results)[0].sentences
    rmse = 0.02 * np.sqrt(np.mean(np.exp(16 * np.linspace(0, 1, 60))))
    assert use.startswith(f"Use scaled: its typical error (RMSE, random folds) is {rmse:.3g}")
    assert "y ranges from 1 to 2981" in use
    told = " ".join(rest)
    assert "worst at row 59 (a = 1)" in told and "largest where a is 0.7627 to 1" in told
    assert "shifted has a lower RMSE" in told and "the wrong sign in 12 rows" in told


def test_the_terminal_and_the_report_give_that_answer_and_no_other_leader(compare):
    results = compare(shifted=Off(shift=-5), scaled=Off(factor=1.02)).results
    assert chapters(results)["Verdict"][0] == answers(results)[0]
    assert "Use scaled" in ranking(results) and "is best" not in ranking(results)


def test_an_exact_fit_has_no_worst_place(compare):
    assert "worst" not in " ".join(answers(compare(exact=Off(shift=1e-8)).results)[0].sentences)


def test_a_grid_has_one_winner_for_every_new_row(compare):
    a, b = (each.ravel() for each in np.meshgrid(np.linspace(-1, 1, 5), np.linspace(0, 1, 30)))
    table = pd.DataFrame({"a": a, "b": b, "y": 10 * a + np.sin(6 * b)})
    found = compare(table, near={"name": "knn", "k": 1}, plane="linear")
    rmse = found.results.runs.set_index(["design", "method"])["rmse"]
    assert (rmse["random folds"].idxmin(), rmse["a left out"].idxmin()) == ("near", "plane")
    assert found.winners == {"y": "plane"}
    assert set(found.predict(table[:3])["y_surrogate"]) == {"plane"}


def test_held_out_predictions_are_saved_with_their_inputs(compare):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"true": rng.random(30), "kind": ["=cmd", "b"] * 15})
    table["y"] = table["true"] + rng.normal(0, 0.1, 30)
    results = compare(table, mean={"name": "knn", "k": 25}, plane="linear").results
    (saved,) = (each for each in section(results) if getattr(each, "suffix", "") == "csv")
    rows = pd.read_csv(io.StringIO(saved.text))
    own = rows[rows["chosen"]].sort_values("row")
    assert len(rows) == 60 and set(own["method"]) == {"plane"}
    assert own["true (given)"].tolist() == table["true"].tolist()
    assert own["true"].tolist() == table["y"].tolist()
    assert set(own["kind"]) == {"'=cmd", "b"}


def test_the_yacht_table_gets_no_negative_resistance(public_data, tmp_path):
    table, keys = public_data / "tables/yacht_hydrodynamics.data", {"jobs": 1, "report": False}
    found = fit(table, "rest", "7", surrogates=["rbf", "gp"], out=tmp_path, **keys)
    held_out = found.results.predictions.groupby("method")["predicted"].min()
    assert held_out["rbf"] < 0 < held_out[found.winners["7"]]
