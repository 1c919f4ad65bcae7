from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.analysis.gate.baseline import write_baseline
from surrobench.analysis.gate.check import run_gate
from surrobench.analysis.race import race, race_of
from surrobench.analysis.standings import _raced, judge
from surrobench.report.race import sentences
from surrobench.report.terminal import ranking
from surrobench.results.base import Contest
from surrobench.study import runner

METHODS = """
import surrobench as sb

def near(oracle, rng, offset=0.0, spread=0.01):
    oracle.evaluate(offset + spread * rng.random((oracle.budget, oracle.dimension)))

def simulate(d):
    return {"f": d["x"] + d["y"], "g": d["x"] - d["y"]}

variables = [sb.Variable("x", 0, 1), sb.Variable("y", 0, 1)]
f, g = sb.Output("f", "min"), sb.Output("g", "max")
bowl = sb.Problem("bowl", variables, [f], simulate, cheap=True)
trade = sb.Problem("trade", variables, [f, g], simulate, cheap=True)
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "own.py").write_text(METHODS)
    offsets = {"far": 0.5, "close": 0.002, "good": 0.0}
    strategies = [{"name": "own.py:near", "label": k, "offset": v} for k, v in offsets.items()]
    return sb.Study(
        problems=["own.py:bowl"],
        strategies=strategies,
        budget=2,
        seeds=40,
        race=True,
        base=tmp_path,
    )


def run(study, out, **keys):
    return sb.run(study, out, **{"jobs": 1, "report": False, "quiet": True} | keys)


def seeds_of(results):
    return results.runs.groupby("method")["seed"].count().to_dict()


def test_a_race_stops_when_the_leader_is_settled_and_says_why(study, tmp_path):
    study = study.changed(strategies=[*study.strategies[::2], "random"])
    results = run(study, tmp_path / "out")
    seeds = seeds_of(results)
    assert seeds["far"] < 12 and max(seeds.values()) < 12
    assert len(list(tmp_path.glob("out/runs/*.jsonl"))) == len(results.runs)
    assert sb.standings(results)[0].winner == "good"
    told = " ".join(sb.verdicts(results)[0].sentences)
    assert f"far was dropped after {seeds['far']} seeds: it lost" in told
    assert "Wilcoxon" not in sb.tables(results)["ranking-bowl"].caption
    assert "good is best" in ranking(results)


def test_it_shares_runs_with_the_unraced_study_and_ignores_the_rest(study, tmp_path):
    whole = run(study.changed(race=None), tmp_path / "out")
    written = {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/runs/*")}
    replayed = race_of(whole, whole.contests[0])
    results = run(study, tmp_path / "out")
    assert written == {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/runs/*")}
    assert seeds_of(results) == {method: each.seeds for method, each in replayed.items()}
    assert seeds_of(results)["far"] == 7 < seeds_of(results)["good"]


def test_it_resumes_and_does_not_depend_on_jobs(study, tmp_path, monkeypatch, one_worker):
    study = study.changed(strategies=[study.strategies[0], "random", "grid"], seeds=9)
    expected = run(study, tmp_path / "two", jobs=2).runs[["method", "seed", "best"]]
    execute, rounds = runner._execute, []

    def once_only(tasks, **keys):
        rounds.append(execute(tasks[:10], **keys))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "_execute", once_only)
        run(study, tmp_path / "one")
    assert sb.load(tmp_path / "one").unfinished
    assert run(study, tmp_path / "one").runs[list(expected)].equals(expected)
    monkeypatch.setattr(runner, "plan_study", None)  # a finished race is not planned again
    assert len(run(study, tmp_path / "one").runs) == len(expected)


def test_equal_methods_use_all_seeds_and_a_dropped_one_is_compared_on_its_own(study, tmp_path):
    twin = {"name": "own.py:near", "label": "twin"}
    results = run(
        study.changed(strategies=[*study.strategies[::2], twin], seeds=12), tmp_path / "o"
    )
    assert seeds_of(results) == {"far": 7, "good": 12, "twin": 12}
    ranked = sb.standings(results)[0]
    assert ranked.winner is None and ranked.gaps["far"].size == pytest.approx(1, abs=1e-9)
    assert "Still in the race" in " ".join(sb.verdicts(results)[0].sentences)


def test_a_method_that_an_absent_one_dropped_is_not_said_to_be_still_racing():
    scores = pd.DataFrame({"a": np.arange(12) % 2, "b": [0.5] * 7 + [np.nan] * 5})
    contest = Contest({}, "best", scores, raced=True)
    told = " ".join(sentences(_raced(judge(contest), race(contest)), brief=False))
    assert "on the fewer seeds that they ran" in told and "Still in the race" not in told


def test_evidence_on_pooled_scales_does_not_move_with_later_runs(study, tmp_path):
    strategies = [{"name": "own.py:near", "spread": 0.6}, "random"]
    study = study.changed(problems=["own.py:trade"], strategies=strategies, budget=3, race=None)
    few, many = (run(study.changed(seeds=n), tmp_path / "out") for n in (6, 60))
    assert not np.allclose(few.contests[0].scores, many.contests[0].scores.iloc[:6])
    first = replace(many.contests[0], scores=many.contests[0].scores.iloc[:6])
    early, late = race_of(few, few.contests[0]), race_of(many, first)
    assert all(np.array_equal(early[m].terms, late[m].terms) for m in early)


def test_a_baseline_of_a_race_is_checked_on_the_seeds_that_it_had(study, tmp_path):
    twin = {"name": "own.py:near", "label": "twin"}
    study = study.changed(strategies=[*study.strategies[::2], twin], seeds=12)
    write_baseline(run(study, tmp_path / "out"), file := tmp_path / "baseline.json")

    def failed():
        return {f.subject for f in run_gate(file, 1, quiet=True).items if f.status == "failed"}

    assert not failed()
    # A new race would drop `good` after 7 seeds.
    file.write_text(file.read_text().replace('"offset": 0.0}', '"offset": 0.7}'))
    assert failed() == {"good"}


@pytest.mark.parametrize("key", [{"race": True}, {"pilot": 20}])
def test_an_accuracy_study_takes_neither_a_race_nor_a_pilot(key, tmp_path):
    with pytest.raises(sb.InputError, match="has no use in a study without strategies"):
        run(sb.Study(problems=["branin"], surrogates=["linear"], **key), tmp_path)
