"""What the report says where features meet: races, pilots, levels, and folders that are cut off."""

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.report import field_plots
from surrobench.report.sections import choices, designs, progress
from surrobench.results.base import Contest
from surrobench.results.read import read_results
from surrobench.storage.folder import journal_path
from surrobench.storage.selection import with_methods

QUIET = {"jobs": 1, "report": False, "quiet": True}
MESH = sb.Variable("mesh", fidelity={"coarse": 1, "fine": 4})


def slope(*more, outputs="f", **facts):
    def simulate(designs):
        return dict.fromkeys(outputs, designs["x"])

    goals = [sb.Output(name, "min") for name in outputs]
    return sb.Problem("p", [sb.Variable("x"), *more], goals, simulate, cheap=True, **facts)


def within(low, high, label):
    def strategy(oracle, rng):
        oracle.evaluate(rng.uniform(low, high, (oracle.budget, 1)))

    return {"name": strategy, "label": label}


def cut_off(results, is_lost):
    """The folder as it was before those runs ended."""
    stored = results.stored
    for run in (run for run in stored.manifest.runs if is_lost(run.labels)):
        journal_path(stored.folder, run.key).unlink()
    return read_results(stored)


def said(results):
    return " ".join(sentence for each in sb.verdicts(results) for sentence in each.sentences)


def table(section, results, name):
    return next(each for each in section.section(results) if getattr(each, "name", "") == name)


def test_the_quickest_method_does_not_lead_an_unfinished_race(run_study):
    methods = [within(0.5, 1, "quick"), within(0, 0.1, "slow")]
    whole = run_study(problems=[slope()], strategies=methods, budget=2, seeds=7, race=True)
    results = cut_off(whole, lambda run: run["method"] == "slow" and run["seed"] > 1)
    assert results.summary()["method"].tolist() == ["slow", "quick"]
    assert "slow has the best median" in said(results)
    assert "Still in the race with slow so far: quick." in said(results)
    assert "The race took" not in said(results)


def test_a_race_that_a_third_method_ended_claims_no_best_median(run_study):
    def by_seed(label, values):
        def strategy(oracle, rng):
            oracle.evaluate(np.array([[values[oracle.seed]]]))

        return {"name": strategy, "label": label}

    methods = [
        by_seed("best", [0.1] * 12),
        by_seed("steady", [0.2] * 12),
        by_seed("erratic", [0.05, 0.9, 0.9] * 4),
    ]
    whole = run_study(problems=[slope()], strategies=methods, budget=1, seeds=12, race=True)
    text = said(read_results(with_methods(whole.stored, "steady,erratic")))
    assert "erratic lasted longest in the race. Its median f is 0.9" in text


def test_seeds_that_a_method_ran_alone_do_not_improve_its_mean_rank():
    scores = pd.DataFrame({"quick": [3.0] * 8, "a": [1, 2] + [None] * 6, "b": [2, 1] + [None] * 6})
    contest = Contest({"problem": "p"}, "best", scores, drawn=True)
    assert contest.mean_ranks.to_dict() == {"quick": 3, "a": 1.5, "b": 1.5}


def test_a_pilot_never_passes_emulated_calls_off_as_true_ones(run_study):
    keys = {"strategies": ["auto", "random", "grid"], "budget": 2, "seeds": 1, "pilot": 6}
    results = run_study(problems=[slope()], **keys)
    assert "No emulator call failed." in said(results)
    assert "emulated" in table(designs, results, "designs-p").caption
    assert "saving (%)" not in table(progress, results, "effort-p").frame
    some = read_results(with_methods(results.stored, "random,grid"))
    assert "auto, which has no result in this report" in said(some)


def test_a_noisy_study_with_no_ended_run_counts_no_repeats(run_study):
    whole = run_study(problems=[slope(noisy=True)], strategies=["random"], budget=3, seeds=1)
    assert "repeat" in said(whole) and "repeat" not in said(cut_off(whole, lambda run: True))


def test_with_levels_the_leaders_budgets_are_said_to_be_costs(run_study):
    results = run_study(problems=[slope(MESH)], strategies=["random", "grid"], budget=2, seeds=1)
    assert "counted by cost" in table(choices, results, "leaders-by-budget-p").caption


def test_a_run_of_only_cheap_calls_says_which_calls_it_lacks(tmp_path):
    def coarse(oracle, rng):
        oracle.evaluate(rng.random((2, 1)), level="coarse")

    results = sb.optimise(slope(MESH), budget=3, strategy=coarse, out=tmp_path, **QUIET)
    assert said(results).startswith("No call at mesh = fine has ended, so no design")


def test_a_front_of_one_design_and_the_fit_of_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = sb.optimise(slope(outputs="fg"), budget=10, strategy="random", **QUIET)
    assert said(results).startswith("The only design on the front is call")
    fitted = sb.fit(results.stored.folder, "x", ["f", "g"], surrogates=["linear"], **QUIET).results
    assert fitted.stored.folder.name == "p-fit"
    assert sb.verdicts(fitted)[0].subject == "p, output f"
    assert "has been fitted yet" in said(cut_off(fitted, lambda run: run["output"] == "g"))


def test_a_comparison_of_surrogates_is_headed_in_plain_words(run_study):
    results = run_study(problems=[slope()], surrogates=["linear"], sizes=[10], seeds=1)
    assert sb.verdicts(results)[0].subject == "p: f, lhs, 10 points"


@pytest.mark.parametrize(
    ("stored", "half_width"),
    [({"interval": {"factor": 3.0, "least": 0.4}}, 1.5), ({}, np.nan)],  # format 1 kept none
)
def test_the_band_of_a_curve_is_the_interval_that_held_out_errors_set(stored, half_width):
    curve = {"true": [1.0], "predicted": [2.0], "std": [0.3]}
    sample = {"places": [0], "unit": "", "curves": {"y": curve}} | stored
    errors = field_plots.curves({"m": sample}, {}).panels[1].layers[-1].frame
    assert errors["high"].item() == pytest.approx(1 + half_width, nan_ok=True)
