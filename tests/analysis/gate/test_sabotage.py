"""The project's own baseline catches the faults that an optimiser's author is likely to make."""

import json
from pathlib import Path

import pytest

import surrobench as sb
from surrobench.strategies.model_based import ask_tell, ei

ROOT = Path(__file__).parents[3]
BASELINE = ROOT / "reports/gate/baseline.json"
FORMAT_1 = ROOT / "tests/storage/formats/1/gate.baseline.json"


def only_ei(source, problems, folder, seeds=7):
    """A quicker copy of a baseline."""
    data = json.loads(source.read_text())
    data["study"] |= {"problems": problems, "strategies": ["ei"], "seeds": list(range(seeds))}
    data["contests"] = [each for each in data["contests"] if each["labels"]["problem"] in problems]
    for contest in data["contests"]:
        for key in {"scores", "curves"} & contest.keys():
            contest[key] = {"ei": dict(list(contest[key]["ei"].items())[:seeds])}
    (folder / "baseline.json").write_text(json.dumps(data))
    return folder / "baseline.json"


def reversed_acquisition(patch):
    log_ei = ei.log_ei
    patch.setattr(ei, "log_ei", lambda *args: -log_ei(*args))


def never_refitted(patch):
    fit = ask_tell.fit_models
    patch.setattr(
        ask_tell, "fit_models", lambda model, history, last: last or fit(model, history, last)
    )


def random_infill(patch):
    patch.setattr(
        ei.ExpectedImprovement, "propose", lambda self, models, history, rng: rng.random(2)
    )


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (BASELINE, reversed_acquisition),
        (BASELINE, never_refitted),
        (BASELINE, random_infill),
        (FORMAT_1, random_infill),
    ],
)
def test_a_sabotaged_ei_fails(tmp_path, monkeypatch, source, fault):
    fault(monkeypatch)
    with pytest.raises(AssertionError, match=r"failed +branin / ei: median regret .* worse by"):
        sb.check(only_ei(source, ["branin"], tmp_path), jobs=1)
