import pandas as pd
import pytest

import surrobench as sb
from surrobench.storage.merge import merged_manifest

COMMON = {"problems": ["branin"], "strategies": ["random"], "budget": 8, "seeds": 2}


def test_merged_folders_give_the_numbers_of_one_study(run_study, tmp_path):
    other = {"name": "random", "design": "lhs", "label": "lhs"}
    whole = run_study("whole", **COMMON | {"strategies": ["random", other], "seeds": 3})
    run_study("a", **COMMON)
    run_study("b", **COMMON | {"seeds": [1, 2]})
    run_study("c", **COMMON | {"strategies": [other], "seeds": 3})
    merged = sb.write_report(*(tmp_path / name for name in "abc"), out=tmp_path / "all")
    pd.testing.assert_frame_equal(merged.summary(), whole.summary())
    assert len(sb.load(tmp_path / "all").runs) == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 9}, "another budget"),
        ({"problems": [{"name": "branin", "noise": 1.0}]}, "problem 'branin'"),
        ({"strategies": [{"name": "random", "design": "lhs"}], "seeds": [7]}, "method 'random'"),
    ],
)
def test_runs_that_are_not_comparable_are_refused(run_study, tmp_path, change, message):
    run_study("a", **COMMON)
    run_study("b", **COMMON | change)
    with pytest.raises(sb.InputError, match=message):
        sb.write_report(tmp_path / "a", tmp_path / "b", out=tmp_path / "all")


def test_runs_of_a_race_keep_its_test_whichever_folder_comes_first(run_study):
    plain = run_study("a", **COMMON).stored
    raced = run_study("b", **COMMON | {"strategies": ["grid"], "race": True}).stored
    for sources in ([plain, raced], [raced, plain]):
        assert merged_manifest(sources).problems["branin"].raced
