"""COCO's figure, against a count made from the evaluations."""

import numpy as np
import pytest

from surrobench.report.sections import across

pytest.importorskip("cocoex")


def test_a_suite_reports_the_share_of_its_51_targets_by_group(run_study):
    suite = {"suite": "bbob", "dimension": [2, 3], "functions": [1, 2, 10]}
    results = run_study(problems=[suite], strategies=["random", "cobyqa"], budget="10d", seeds=2)
    assert results.runs.groupby("problem")["evaluations"].max().tolist() == [20, 30] * 3
    best = results.evaluations.groupby(["method", "problem", "seed"])["f"].min().reset_index()
    regret = best["f"] - [results.problems[each].optimum for each in best["problem"]]
    best["share"] = [np.mean([r <= 10 ** (2 - k / 5) for k in range(51)]) for r in regret]
    *_, last = across.section(results)
    table = last.frame.set_index("method")
    narrow = best[best["problem"].str.contains("f10")]
    for column, rows in (("all", best), ("ill-conditioned", narrow)):
        assert table[column].to_dict() == pytest.approx(
            rows.groupby("method")["share"].mean().to_dict()
        )
