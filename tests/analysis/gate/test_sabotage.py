"""The project's own baseline catches the faults that an optimiser's author is likely to make."""

import json
from pathlib import Path

import pytest

import surrobench as sb
from surrobench.strategies.model_based import ask_tell, ei

BASELINE = Path(__file__).parents[3] / "reports/gate/baseline.json"


@pytest.fixture
def ei_on_branin(tmp_path):
    data = json.loads(BASELINE.read_text())
    data["study"] |= {"problems": ["branin"], "strategies": ["ei"]}
    contest = data["contests"][0]
    data["contests"] = [contest | {"scores": {"ei": contest["scores"]["ei"]}}]
    (tmp_path / "baseline.json").write_text(json.dumps(data))
    return tmp_path / "baseline.json"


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


@pytest.mark.parametrize("fault", [reversed_acquisition, never_refitted, random_infill])
def test_a_sabotaged_ei_fails(ei_on_branin, monkeypatch, fault):
    fault(monkeypatch)
    with pytest.raises(AssertionError, match=r"failed +branin / ei: median regret .* worse by"):
        sb.check(ei_on_branin, jobs=1)
