import io
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest

ARM = Path(__file__).parents[2] / "problems" / "own-calculix" / "arm.toml"
pytestmark = pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX is not installed")


def test_the_arm_agrees_with_beam_theory(command):
    Path("designs.csv").write_text("width,h1,h2,h3\n20,60,45,30\n20,40,40,40\n")
    status, out, err = command("evaluate", ARM, "designs.csv")
    assert status == 0, err
    tapered, even = pd.read_csv(io.StringIO(out)).itertuples()
    modulus, density, width = 210e9, 7850, 0.02
    segments = [(0.9, 0.6, 0.06), (0.6, 0.3, 0.045), (0.3, 0, 0.03)]  # from the tip, and the height
    deflection = sum(4 * 500 * (a**3 - b**3) / (modulus * width * h**3) for a, b, h in segments)
    assert tapered.deflection == pytest.approx(deflection, rel=0.02)
    assert tapered.mass == pytest.approx(density * width * 0.3 * (0.06 + 0.045 + 0.03))
    sideways = 1.8751**2 / (2 * math.pi * 0.9**2) * math.sqrt(modulus * width**2 / (12 * density))
    assert even.frequency == pytest.approx(sideways, rel=0.02)


def test_the_coarse_mesh_is_a_little_too_stiff(command):
    Path("designs.csv").write_text("width,h1,h2,h3,mesh\n20,60,45,30,coarse\n20,60,45,30,fine\n")
    coarse, fine = pd.read_csv(io.StringIO(command("evaluate", ARM, "designs.csv")[1])).deflection
    assert 0.85 < coarse / fine < 0.95


def test_a_study_drives_the_arm_within_its_rules(run_study):
    calls = run_study(problems=[str(ARM)], strategies=["ehvi"], budget=14, seeds=1).evaluations
    assert len(calls) == 14
    assert calls.deflection.notna().all()
    assert calls.eval("h1 >= h2 >= h3 and h1 <= 4 * width").all()
    assert (calls[["width", "h1", "h2", "h3"]] % 0.5 == 0).all(axis=None)
