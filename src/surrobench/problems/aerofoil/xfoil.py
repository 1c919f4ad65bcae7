"""The reversible aerofoil on XFOIL, which is only ever run as a program."""

import os
import secrets
import shutil
import struct
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.errors import SimulatorError
from surrobench.core.hashing import digest, file_digest
from surrobench.core.types import Design
from surrobench.problems.aerofoil import geometry, polar
from surrobench.problems.aerofoil.neural import neuralfoil_performance
from surrobench.processes.program import CallFailed, Tree, pause_if_killed, run_program, scratch
from surrobench.processes.waiting import wait_until
from surrobench.simulators.solver import CallSolver

SWEEP_SECONDS = 10.0
STARTS = (6, 9, 3)  # degrees; sweeps begun near 0° often stop converging at once
INSTALL = "on Debian or Ubuntu, run: sudo apt install xfoil xvfb xauth xfonts-base"
# Names the procedure below, the section and the objectives. Raise it when their numbers change:
# kept calls are filed under it, so that an upgrade that changes none of them throws none away.
PROCEDURE = 1

Rows = dict[float, tuple[float, float]]  # angle: CL, CD

_probing = threading.Lock()


def xfoil_solver() -> CallSolver:
    """Efficiency and stall margin from XFOIL's polar, at Mach 0 with free transition."""
    program = shutil.which("xfoil")
    if program is None:
        raise SimulatorError(f"xfoil is not on the PATH; {INSTALL}")
    return CallSolver(
        _performance,
        digest("xfoil", PROCEDURE, file_digest(Path(program))),
        outputs=(Output("efficiency"), Output("stall_margin"), Output("hung_sweeps")),
        folders=True,
    )


def _performance(design: Design, folder: Path) -> dict[str, Any]:
    """Sweep up and down from one start after another, until the polar gives the objectives."""
    if design.get("model") == "neuralfoil":  # the cheap fidelity level
        answer = neuralfoil_performance({name: np.array([v]) for name, v in design.items()})
        return {name: values[0] for name, values in answer.items()} | {"hung_sweeps": 0}
    points = geometry.scored_outline(design)
    np.savetxt(folder / "foil.dat", points, fmt="%.7f", header="section", comments="")
    with _probing:
        needs_display = _needs_display(shutil.which("xfoil"), shutil.which("Xvfb"))
    rows: Rows = {}
    hangs = 0
    with ExitStack() as stack:
        display = stack.enter_context(_display(folder)) if needs_display else {}
        for start in STARTS:
            for angles in ((start, 22, 0.5), (start, -2, -0.5)):
                found, hung = sweep("LOAD foil.dat", design["re"], angles, folder, display)
                rows, hangs = found | rows, hangs + hung
            alpha = np.array(sorted(rows))
            cl, cd = np.reshape([rows[each] for each in alpha], (-1, 2)).T
            result = polar.performance(alpha, cl, cd, design["cls"])
            if result.failure in ("", "lift_not_reached"):
                break
    if result.failure and result.failure != "lift_not_reached" and hangs:
        raise CallFailed(f"timeout: {result.failure}, after {hangs} of the sweeps hung")
    return result._asdict() | {"hung_sweeps": hangs}


def sweep(
    load: str, re: float, angles: tuple[float, ...], folder: Path, display: Mapping[str, str]
) -> tuple[Rows, bool]:
    """The converged angles of one run of XFOIL, and whether it hung.

    It is judged by its rows alone: a sweep that hangs past stall has usable ones, and a failed
    `LOAD` exits with 0. File names are short, as XFOIL cuts them at 64 characters.
    """
    name = "_".join(map(str, angles[:2]))
    commands, table = folder / f"sweep{name}.txt", folder / f"polar{name}.txt"
    lines = [] if display else ["PLOP", "G", ""]
    lines += [load, "PANE", "OPER", f"VISC {re}", "ITER 60", "PACC", table.name, ""]
    lines += ["ASEQ {} {} {}".format(*angles), "", "QUIT", ""]
    commands.write_text("\n".join(lines))
    status = run_program(["xfoil"], folder, SWEEP_SECONDS, commands, display, patient=True)
    return _rows(table.read_text(errors="replace") if table.exists() else ""), status is None


def _rows(text: str) -> Rows:
    rows: Rows = {}
    for line in text.rpartition("-------")[2].splitlines():
        try:
            alpha, cl, cd, _ = map(float, line.split()[:4])
        except ValueError:  # asterisks for an overflow, or a line cut short
            continue
        if np.isfinite([alpha, cl, cd]).all() and cd > 0:
            rows.setdefault(alpha, (cl, cd))
    return rows


@lru_cache
def _needs_display(xfoil: str | None, xvfb: str | None) -> bool:
    """Debian's build dies of a floating-point trap when its graphics are off; others do not."""

    def answers(display: Mapping[str, str], angle: int) -> bool:
        return bool(sweep("NACA 0012", 1e6, (2, angle, 1), folder, display)[0])

    with scratch(Path(tempfile.gettempdir(), f"surrobench-{uuid.uuid4().hex}"), 0o700) as folder:
        if answers({}, 2):
            return False
        if xvfb is None:
            raise SimulatorError(f"this build of xfoil needs a virtual display, Xvfb; {INSTALL}")
        with _display(folder) as display:
            if answers(display, 3):
                return True
    raise SimulatorError(f"xfoil gives no polar even for NACA 0012; {INSTALL}")


@contextmanager
def _display(folder: Path) -> Iterator[dict[str, str]]:
    """A private virtual display, as the environment variables that lead to it.

    It has no network port and no socket or lock file, so it leaves nothing however it ends.
    """
    authority, ready = folder / "xauthority", folder / "display.txt"
    fields = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))  # any host, any display
    authority.touch(0o600)
    authority.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(f)) + f for f in fields))
    for _ in range(3):  # the number may be taken
        number = 1000 + secrets.randbelow(58_000)
        argv = ["Xvfb", f":{number}", "-displayfd", "1", "-auth", str(authority), "-noreset"]
        argv += ["-nolisten", "tcp", "-nolisten", "unix", "-extension", "GLX"]
        with (
            ready.open("wb") as said,
            Tree(argv, stdin=subprocess.DEVNULL, stdout=said, stderr=subprocess.DEVNULL) as server,
        ):
            wait_until(
                lambda: os.fstat(said.fileno()).st_size or server.process.poll() is not None, 60
            )
            if ready.stat().st_size:
                yield {"DISPLAY": f":{number}", "XAUTHORITY": str(authority)}
                if (status := server.process.poll()) is not None:
                    pause_if_killed(status)
                    raise CallFailed("no display: Xvfb ended during the call")
                return
    raise SimulatorError(f"Xvfb does not start; {INSTALL}")
