"""A study that was cut off opens, and only its finished runs are scored."""

import pytest

import surrobench as sb
from surrobench.storage.folder import claim, journal_path


def cut_off(results, is_cut):
    for run in results.stored.manifest.runs:
        if is_cut(run.labels):
            journal = journal_path(results.stored.folder, run.key)
            journal.write_text("".join(journal.read_text().splitlines(True)[:-1]))


def test_unfinished_runs_are_not_scored_but_their_calls_are_listed(run_study, capsys, tmp_path):
    whole = run_study(
        problems=["branin", "zdt1"], strategies=["random", "nsga2"], budget=9, seeds=3
    )
    cut_off(whole, lambda labels: labels["problem"] == "zdt1" or labels["seed"] == 2)
    results = sb.load(whole.stored.folder)
    assert "only 4 of its 12 runs have ended" in capsys.readouterr().err
    assert "8 unfinished" in repr(results)
    assert results.contests[0].scores.equals(whole.contests[0].scores.iloc[:2])
    assert results.evaluations.equals(whole.evaluations)
    assert "crashed" not in set(results.runs["status"])
    with pytest.raises(sb.InputError, match="unfinished"):
        sb.baseline(whole.stored.folder, tmp_path / "baseline.json")


@pytest.mark.parametrize(
    "keys",
    [{"strategies": ["random"], "budget": 5}, {"surrogates": ["linear"], "sizes": [8]}],
    ids=["optimisation", "accuracy"],
)
@pytest.mark.parametrize("ended", [0, 1])
def test_the_report_says_so_even_while_the_study_runs(run_study, command, keys, ended):
    folder = (whole := run_study(problems=["branin"], seeds=2, **keys)).stored.folder
    cut_off(whole, lambda labels: labels["seed"] >= ended)
    with claim(folder):
        status, out, _ = command("report", folder)
    told = f"This study is unfinished: {ended} of 2 runs have ended."
    assert (status, told in out) == (0, True)
    assert told in (folder / "report.html").read_text(encoding="utf-8")
