import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import surrobench as sb
from surrobench.report.sections.accuracy import section

NEAREST = KNeighborsRegressor(1)


@pytest.fixture
def fit(tmp_path):
    def fit(table, inputs="rest", outputs="y", surrogates=("linear",), **keys):
        keys |= {"out": tmp_path / "results", "jobs": 1, "report": False, "quiet": True}
        return sb.fit(table, inputs, outputs, surrogates=surrogates, **keys)

    return fit


def noisy(rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, rows))
    return pd.DataFrame({"a": a, "b": b, "y": 3 * a - b + rng.normal(0, 0.1, rows)})


def grid():
    a, b = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 1, 40)))
    return pd.DataFrame({"a": a, "b": b, "y": 10 * a + b})


def test_the_errors_are_those_of_the_stated_folds(fit):
    table = noisy(60)
    results = fit(table).results
    held, residuals = results.predictions, []
    assert sorted(held["row"]) == list(table.index)
    for _, rows in held.groupby("fold")["row"]:
        train, test = table.drop(rows), table.loc[rows]
        model = LinearRegression().fit(train[["a", "b"]], train["y"])
        residuals.append(test["y"] - model.predict(test[["a", "b"]]))
    assert results.runs["rmse"][0] == pytest.approx(np.sqrt(np.mean(pd.concat(residuals) ** 2)))
    by_fold = [np.sqrt(np.mean(each**2)) for each in residuals]
    assert results.contests[0].folds["linear"].tolist() == pytest.approx(by_fold)


def test_repeated_rows_do_not_leak(fit):
    table = noisy(100).assign(y=np.random.default_rng(1).normal(size=100))
    fitted = fit(pd.concat([table] * 3).assign(run=range(300)), surrogates=[NEAREST])
    assert [each.name for each in fitted.problem.variables] == ["a", "b"]
    assert fitted.results.runs["r2"][0] < 0.05


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_near_repeats_leak_into_no_error_and_no_interval(fit, jitter):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.random((20, 3)), 5, axis=0) + rng.normal(0, jitter, (100, 3))
    y = np.repeat(rng.normal(size=20), 5) + rng.normal(0, 0.02, 100)  # unrelated to the inputs
    fitted = fit(pd.DataFrame(X, columns=list("abc")).assign(y=y), surrogates=["gp"])
    (run,) = fitted.results.runs.itertuples()
    assert min(run.rmse, run.gmse**0.5) > 0.7 * y.std()
    assert "80 rows repeat another's inputs" in " ".join(fitted.problem.notes)
    new = fitted.predict(pd.DataFrame(rng.random((300, 3)), columns=list("abc")))
    assert pd.Series(rng.normal(size=300)).between(new["y_low"], new["y_high"]).mean() > 0.9


def test_a_cluster_counts_once_and_still_trains_the_winner(fit):
    rng = np.random.default_rng(0)
    X = np.vstack(
        [
            rng.random((30, 2)),
            0.5 + np.geomspace(0.03, 1e-3, 200)[:, None] * rng.normal(size=(200, 2)),
        ]
    )
    table, box = (
        pd.DataFrame(x, columns=["a", "b"]).eval("y = a + b") for x in (X, rng.random((999, 2)))
    )
    fitted = fit(table, surrogates=[NEAREST])
    true = np.sqrt(np.mean((fitted.predict(box[["a", "b"]])["y"] - box["y"]) ** 2))
    assert fitted.results.runs["rmse"].tolist() == pytest.approx([true], rel=0.35)
    assert fitted.predict(table[["a", "b"]])["y"].tolist() == pytest.approx(table["y"].tolist())


def test_groups_are_held_out_whole(fit):
    centres = noisy(30).assign(y=np.random.default_rng(1).normal(size=30), part=range(30))
    table = pd.concat([centres.assign(a=centres["a"] + 0.02 * k) for k in range(5)])
    r2 = [
        fit(table, ["a", "b"], surrogates=[NEAREST], group=group).results.runs["r2"][0]
        for group in ((), "part")
    ]
    assert r2[0] > 0.5
    assert r2[1] < 0.05


def test_a_grid_is_also_scored_with_whole_levels_left_out(fit):
    fitted = fit(grid(), surrogates=[NEAREST])
    rmse = fitted.results.runs.set_index("design")["rmse"]
    assert rmse["random folds"] < 0.1
    assert rmse["a left out"] == pytest.approx(2.5)
    on, between = (fitted.predict(pd.DataFrame({"a": [a], "b": [0.0]})).iloc[0] for a in (0.5, 0.6))
    assert on["y_high"] - on["y_low"] < 0.3
    assert between["y_low"] < 6 < between["y_high"]
    assert not between["outside"]


def test_levels_left_out_are_compared_with_random_folds_on_the_same_rows(fit):
    # As in a hull's resistance, the largest errors are at the top speed, which is never left out.
    hulls = noisy(12)[["a", "b"]].merge(pd.DataFrame({"speed": np.arange(14.0)}), how="cross")
    results = fit(hulls.eval("y = exp(speed / 2) * (1 + a)"), surrogates=["quadratic"]).results
    errors = results.predictions.eval("square = (true - predicted) ** 2")
    squares = errors.pivot(index="row", columns="design", values="square").dropna()
    ratio = np.sqrt(squares["speed left out"].mean() / squares["random folds"].mean())
    assert results.runs["rmse"][1] < results.runs["rmse"][0] and ratio > 1
    (told,) = (
        each.text for each in section(results) if "times as much" in getattr(each, "text", "")
    )
    assert "96 of 168 rows" in told and "rows 1, 3, 4" in told
    assert f"{ratio:.2g} times as much" in told


def test_rows_left_out_are_counted_for_each_output(fit):
    table = noisy(30).assign(z=lambda t: t["a"] + t["b"], failure="")
    table.loc[0, "a"], table.loc[[1, 2], "y"], table.loc[3, "failure"] = np.nan, np.inf, "diverged"
    fitted = fit(table, outputs=["y", "z"])
    assert fitted.results.predictions.groupby("output").size().to_dict() == {"y": 26, "z": 28}
    told = " ".join(fitted.results.problems["table"].notes)
    for part in ("1 of 30 rows marked as failed (row 3)", "input a (row 0)", "y (row 1, 2)"):
        assert part in told


def test_text_is_a_choice_in_any_letter_case(fit):
    table = noisy(30).assign(kind=["steel", "alu", "Steel ", "brass", "steel"] * 6)
    table["y"] = table["a"] + table["kind"].map({"alu": 5, "brass": -2}).fillna(0)
    fitted = fit(table)
    assert fitted.problem.variables[-1].choices == ("alu", "brass", "steel")
    new = fitted.predict(pd.DataFrame({"a": 0.5, "b": 0.5, "kind": ["ALU", "gold"]}))
    np.testing.assert_allclose(new["y"], [5.5, np.nan])
    assert new["outside"].tolist() == [False, True]


def test_only_a_skewed_input_is_seen_as_its_logarithm(fit):
    table = noisy(200).assign(b=lambda t: 10 ** (4 * t["b"]))
    assert [each.scale for each in fit(table).problem.variables] == ["linear", "log"]


@pytest.mark.parametrize("surrogate", ["linear", "knn", "gp"])
def test_intervals_cover_new_rows(fit, surrogate):
    new = fit(noisy(200), surrogates=[surrogate]).predict(noisy(2000, seed=1))
    assert 0.92 < new["y (given)"].between(new["y_low"], new["y_high"]).mean() < 0.98
    assert new["outside"].mean() < 0.06


def test_rows_beyond_the_ranges_or_in_a_hole_are_flagged(fit):
    band = noisy(100).assign(b=lambda t: t["a"] + t["b"] / 10)
    new = fit(band).predict(pd.DataFrame({"a": [0.5, 0.1, 1.2], "b": [0.55, 0.9, 1.0]}))
    assert new["outside"].tolist() == [False, True, True]
    assert new["outside_reason"][2].startswith("a is beyond")


def test_subsampling_is_told(fit):
    runs = fit(noisy(100), surrogates=["rbf", "linear"], max_points=20).results.runs
    assert runs["points"].tolist() == [20, 90]
    assert runs["reason"].tolist() == ["fitted to a random 20 of 90 training rows", ""]


def test_a_constant_output_has_no_r2(fit):
    fitted = fit(noisy(20).assign(y=0.1))
    runs = fitted.results.runs
    assert "y never varies" in " ".join(fitted.problem.notes)
    assert runs["rmse"][0] < 1e-12
    assert np.isnan(runs["r2"][0])


def test_columns_may_have_the_names_of_the_results_own(fit):
    table = noisy(20).assign(method=["tig", "mig"] * 10).rename(columns={"a": "seed"})
    table["round"] = table["seed"] + (table["method"] == "tig")
    fitted = fit(table, ["seed", "method"], "round")
    assert fitted.results.runs[["method", "seed"]].values.tolist() == [["linear", 0]]
    new = fitted.predict(pd.DataFrame({"seed": [0.5], "method": ["tig"]}))
    assert new["Round"][0] == pytest.approx(1.5)


def test_an_edited_file_is_fitted_again(fit, tmp_path):
    errors = []
    for factor in (1, 2):
        (noisy(20) * factor).to_csv(tmp_path / "t.csv", index=False, header=False)
        errors.append(fit(tmp_path / "t.csv", [1, 2], [3]).results.runs["rmse"][0])
    assert errors[1] == pytest.approx(2 * errors[0])
    (tmp_path / "t.csv").unlink()  # results need the table no longer
    assert sb.load(tmp_path / "results").runs["rmse"][0] == errors[1]


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({}, {"inputs": ()}, "name the columns"),
        ({}, {"inputs": ["a", "y"]}, "both an input and an output"),
        ({}, {"outputs": "yy"}, "did you mean 'y'"),
        ({"a": [1, 2, "oops", *range(17)]}, {}, "row 2, column 'a': 'oops' is not a number"),
        ({"a": ["5 mm", "6 mm"] * 10}, {}, "'5 mm' is not a number.*choices"),
        ({"id": [f"run{i}" for i in range(20)]}, {}, "'id' has 20 different texts"),
        ({"a": 1, "b": 2}, {}, "differ in their inputs"),
        ({"note": ["x", "x"] + [None] * 18}, {}, "18 of 20 rows with a gap in the input note"),
        ({"failure": 3}, {}, "marks every row as failed"),
        ({}, {"choices": "y"}, "is not an input"),
        ({"part": 1}, {"group": "part"}, "no group can be held out"),
    ],
)
def test_bad_input_is_refused_before_any_work(fit, tmp_path, change, keys, message):
    with pytest.raises(sb.InputError, match=message):
        fit(noisy(20).assign(**change), **keys)
    assert not (tmp_path / "results").exists()


def test_with_predict_standard_output_is_only_the_csv(command, tmp_path):
    noisy(30).rename(columns={"b": "b, mm"}).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "new.csv").write_text('"B, mm",a\n0.5,0.5\n0.5,7\n')
    words = ["fit", "t.csv", "--inputs", 'a,"b, mm"', "--outputs", "y", "--jobs", 1]
    status, out, err = command(*words, "--surrogates", "linear,knn", "--predict", "new.csv")
    new = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert new["y"].tolist() == pytest.approx([1, 20.5], rel=0.1)
    assert set(new["y_surrogate"]) == {"linear"}
    assert "1 of 2 new rows lie outside" in err
    assert (tmp_path / "results/t/report.html").exists()
    (tmp_path / "new.csv").write_text("a\n0.5\n")
    status, out, err = command(*words, "--predict", "new.csv", "--out", "other")
    assert (status, out, (tmp_path / "other").exists()) == (2, "", False)


def test_snapshots(fit, tmp_path):
    table = noisy(12)[["a", "b"]]
    np.save(tmp_path / "fields.npy", table.to_numpy() @ np.random.default_rng(0).random((2, 50)))
    runs = fit(table, (), (), snapshots=tmp_path / "fields.npy").results.runs
    assert runs["output"].tolist() == ["snapshots"]
    assert runs["nrmse"][0] < 1e-6
