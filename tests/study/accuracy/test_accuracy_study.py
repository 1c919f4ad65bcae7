import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import surrobench as sb
from surrobench.core.problem import Split
from surrobench.report.build import chapters, tables
from surrobench.report.render import render
from surrobench.report.section import Plot

SQUARE = (sb.Variable("a"), sb.Variable("size"))


def bowl(function=None, **keys):
    function = function or (lambda d: {"f": d["a"] ** 2 + d["size"]})
    return sb.Problem("bowl", SQUARE, (sb.Output("f", "min"),), function, **keys)


class Broken(DummyRegressor):
    def predict(self, X):
        return np.full(len(X), np.nan)


def test_errors_are_those_of_the_formula(run_study):
    results = run_study(
        problems=[bowl(cheap=True)], surrogates=["linear", "quadratic"], sizes=400, seeds=2
    )
    rmse = results.runs.groupby("method")["rmse"].max()
    assert rmse["linear"] == pytest.approx(180**-0.5, rel=0.05)  # a² less its best line
    assert rmse["quadratic"] < 1e-9
    assert results.summary().set_index("method")["rank"].to_dict() == {"quadratic": 1, "linear": 2}


def test_surrogates_share_points_and_seeds_do_not(run_study):
    results = run_study(problems="branin", surrogates=["rbf", "gp"], sizes=12, seeds=2)
    for frame, column in ((results.evaluations, "x1"), (results.predictions, "true")):
        points = frame.groupby(["seed", "method"])[column].apply(tuple)
        assert points[0, "gp"] == points[0, "rbf"] != points[1, "rbf"]
    assert results.runs.groupby("method")["coverage"].count().to_dict() == {"gp": 2, "rbf": 0}


def test_press_in_closed_form_equals_refitting(run_study):
    keys = {"problems": "branin", "surrogates": ["linear", LinearRegression()], "seeds": 1}
    assert run_study(**keys, sizes=9).runs["press"].isna().tolist() == [False, True]
    runs = run_study(**keys, sizes=9, press=True).runs
    assert runs["press"][0] == pytest.approx(runs["press"][1])
    assert runs["gmse"][0] == pytest.approx(runs["press"][0] / 9)


def test_what_cannot_work_is_skipped_and_what_breaks_ranks_last(run_study):
    results = run_study(
        problems="branin", surrogates=["quadratic", "linear", Broken()], seeds=1,
        designs=["lhs", "box-behnken", "ccd"], sizes=[4, 5],
    )  # fmt: skip
    runs = results.runs.set_index(["design", "size", "method"]).sort_index()
    assert "too few points" in runs.loc[("lhs", 5, "quadratic"), "reason"]
    assert set(runs.loc["box-behnken", "status"]) == {"skipped"}
    assert len(runs.loc["box-behnken"]) == 3  # once a surrogate, not once a size
    assert runs.loc["ccd"].index.unique("size").tolist() == [9]
    last = results.summary().query("design == 'ccd'").iloc[-1]
    assert (last["method"], last["crashed"], last["median"]) == ("Broken", 1, np.inf)


def test_failed_calls_are_counted_and_no_sample_is_simulated_twice(run_study, tmp_path):
    log = tmp_path / "calls"

    def flaky(designs):
        with log.open("a") as file:
            file.write("." * len(designs["a"]))
        return {"f": np.where(designs["a"] < 0.3, np.nan, designs["a"])}

    keys = {"problems": [bowl(flaky)], "sizes": 10, "test_size": 20, "seeds": 2}
    run_study(**keys, surrogates=["linear"])
    results = run_study(**keys, surrogates=["linear", "rbf"])
    assert (
        len(log.read_text()) == 2 * 10 + 20 + results.stored.manifest.problems["bowl"].checks < 50
    )
    assert set(results.runs["failures"]) == {3 + 6}
    assert results.runs["rmse"].max() < 1e-6
    assert set(results.evaluations["size (study)"]) == {10}
    assert (results.evaluations["failure"] != "").sum() == 4 * 9


def test_a_simulator_that_never_answers_stops_the_study(run_study):
    with pytest.raises(sb.InputError, match="calls failed: ZeroDivisionError"):
        run_study(problems=[bowl(lambda designs: 1 / 0)], seeds=1)


def test_seeds_that_would_repeat_the_evidence_are_not_counted(run_study):
    results = run_study(problems=[bowl()], surrogates="linear", designs="ccd", seeds=8)
    assert results.runs["status"].tolist() == ["done"] + ["skipped"] * 7
    results = run_study(problems="compressor-map", surrogates="linear", seeds=8, out="map")
    assert {len(contest.scores) for contest in results.contests} == {1}


def test_splits_of_one_name_are_replicates(run_study):
    def splits(rng):
        tables = [{"a": rng.random(8), "size": rng.random(8)} for _ in range(4)]
        return [Split("mine", [(train, tables[0])]) for train in tables[1:]]

    (contest,) = run_study(problems=[bowl(splits=splits)], surrogates="linear").contests
    assert contest.scores["linear"].nunique() == 3


def test_no_training_design_is_a_test_point_among_few(run_study):
    variables = (sb.Variable("a", 0, 3, type="integer"), sb.Variable("b", 0, 3, type="integer"))
    label = sb.Problem("label", variables, (sb.Output("f"),), lambda d: {"f": 4 * d["a"] + d["b"]})
    results = run_study(problems=[label], surrogates="linear", sizes=8, seeds=1)
    trained = results.evaluations.query("role == 'training'")["f"]
    assert not results.predictions["true"].isin(trained).any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"budget": 10}, "'budget' has no use"),
        ({"outputs": "ff"}, "did you mean 'f'"),
        ({"designs": "lsh"}, "unknown design"),
        ({"designs": {"name": "factorial", "level": 3}}, "did you mean 'levels'"),
        ({"problems": "compressor-map", "sizes": 5}, "'sizes' has no use"),
    ],
)
def test_bad_studies_are_refused(run_study, keys, message):
    with pytest.raises(sb.InputError, match=message):
        run_study(**({"problems": "branin"} | keys))


def test_merged_folders_keep_their_predictions(run_study, tmp_path, monkeypatch):
    monkeypatch.setattr("surrobench.report.build.build_report", lambda results: None)
    keys = {"problems": "branin", "sizes": 10, "seeds": 2}
    for name in ("linear", "rbf"):
        run_study(**keys, surrogates=name, out=name)
    merged = sb.write_report(tmp_path / "linear", tmp_path / "rbf", out=tmp_path / "both")
    together = run_study(**keys, surrogates=["linear", "rbf"])
    pd.testing.assert_frame_equal(merged.contests[0].scores, together.contests[0].scores)


def test_no_error_is_divided_by_that_of_an_exact_fit(run_study):
    keys = {"surrogates": ["linear", "quadratic"], "sizes": 20, "seeds": 1}
    shown = tables(run_study(problems=[bowl(cheap=True), "branin"], **keys))["relative-rmse"].frame
    assert shown.iloc[:, 0].str.startswith("branin").tolist() == [True]


def test_the_report_divides_by_the_best_single_model_and_draws(run_study):
    blend = {"name": "ensemble", "members": ["quadratic", "rbf"]}
    results = run_study(
        problems="branin", surrogates=["linear", "quadratic", blend], sizes=[20, 30], seeds=1
    )
    rmse = results.runs.query("size == 30").set_index("method")["rmse"]
    assert rmse.idxmin() == "ensemble"
    shown = tables(results)["relative-rmse"].frame.iloc[-1]
    assert shown[rmse.index].tolist() == pytest.approx((rmse / rmse["quadratic"]).tolist())
    plots = {b.name: b for b in chapters(results)["Problem: branin"] if isinstance(b, Plot)}
    for name in ("parity-branin-f", "learning-branin"):
        assert b"<svg" in render(plots[name])[0]
