"""XFOIL against values from a separate driver of Debian's build 6.99."""

import os
import shutil
import tempfile

import numpy as np
import pandas as pd
import psutil
import pytest

import surrobench as sb
from surrobench.core.errors import InputError
from surrobench.problems.aerofoil import polar, xfoil

SHAPE = ["t", "r", "s", "c1", "c2", "c3"]
CENTRE = pd.DataFrame([[0.105, 0.0075, 1.025, 0.04, 0.02, 0.02]], columns=SHAPE)
installed = pytest.mark.skipif(
    not (shutil.which("xfoil") and shutil.which("Xvfb")), reason="needs xfoil and Xvfb"
)


def stand_in(folder, monkeypatch, script):
    """Make `script` the only program on the PATH, as `xfoil`."""
    (folder / "xfoil").write_text(f"#!/bin/sh\nPATH={os.defpath}\n{script}")
    (folder / "xfoil").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


@installed
def test_it_matches_the_reference_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("DISPLAY", raising=False)
    designs = CENTRE.copy()
    designs.loc[1] = [0.1115, 0.00385, 1.15521, 0.07183, -0.01017, -0.01937]
    frame = sb.problem("reversible-aerofoil", solver="xfoil").evaluate(designs)
    assert frame["efficiency"].tolist() == pytest.approx([34.71, 38.169], rel=0.01)
    assert frame["stall_margin"].tolist() == pytest.approx([9.82, 7.027], abs=0.5)
    assert not list(tmp_path.iterdir())
    assert not {"Xvfb", "xfoil"} & {each.name() for each in psutil.Process().children(True)}


@installed
def test_the_section_that_a_report_exports_gives_the_reference_values(tmp_path):
    def centre(oracle, rng):
        oracle.evaluate(np.full(6, 0.5))

    study = sb.Study(problems=["reversible-aerofoil"], strategies=[centre], budget=1, seeds=1)
    sb.run(study, tmp_path / "out", jobs=1)
    (exported,) = tmp_path.rglob("scored-*.dat")
    (whole,) = tmp_path.rglob("shape-*.dat")
    assert np.ptp(np.loadtxt(whole, skiprows=1)[[0, -1], 1]) == 0
    shutil.copy(exported, tmp_path / "user.dat")
    rows = {}
    with xfoil._display(tmp_path) as display:
        for angles in ((6, -2, -0.5), (6, 22, 0.5)):
            rows |= xfoil.sweep("LOAD user.dat", 1.05e6, angles, tmp_path, display)[0]
    alpha, cl, cd = np.array([(angle, *rows[angle]) for angle in sorted(rows)]).T
    found = polar.performance(alpha, cl, cd, 0.5)
    assert found[:2] == pytest.approx((34.71, 9.82), rel=0.01)


def test_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"xfoil is not on the PATH.*apt install xfoil"):
        sb.problem("reversible-aerofoil", solver="xfoil")
    stand_in(tmp_path, monkeypatch, "exit 136")
    with pytest.raises(InputError, match=r"Xvfb.*apt install xfoil xvfb"):
        sb.problem("reversible-aerofoil", solver="xfoil").evaluate(CENTRE)


@pytest.mark.parametrize(("last", "failure"), [(22, ""), (9, "timeout")])
def test_a_sweep_that_hangs_is_ended_and_its_rows_are_used(tmp_path, monkeypatch, last, failure):
    rows = "".join(f"{a} {1 - (a - 12) ** 2 / 200} 0.01 0\n" for a in range(-2, last + 1))
    script = f"""file=$(grep polar)
    printf -- '--------\\n{rows}3.5 0.7 NaN 0\\n2.5 0.5 ****** 0\\n10.5 0.1 0.0' > $file
    [ $file != polar6_22.txt ] || sleep 300"""
    stand_in(tmp_path, monkeypatch, script)
    monkeypatch.setattr(xfoil, "SWEEP_SECONDS", 0.5)
    row = sb.problem("reversible-aerofoil", solver="xfoil").evaluate(CENTRE).iloc[0]
    assert row["failure"].partition(":")[0] == failure
    if not failure:  # CL is 0.5 at 2°, and peaks at 12°
        assert (row["efficiency"], row["stall_margin"]) == pytest.approx((50, 10))
