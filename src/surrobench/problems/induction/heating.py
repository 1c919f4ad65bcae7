"""Temperature histories and fields in a gear tooth that is heated by induction."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.stats import qmc

from surrobench.core.definition import Output
from surrobench.core.hashing import digest, file_digest
from surrobench.core.layout import Layout
from surrobench.core.problem import Problem, Split
from surrobench.core.space import Space, Variable
from surrobench.core.types import Array, Design, Generator
from surrobench.problems.induction import physics
from surrobench.problems.induction.tooth import PROBES, tooth
from surrobench.simulators.solver import CallSolver

VARIABLES = (
    Variable("frequency_khz", 10, 250, scale="log", unit="kHz"),
    Variable("power_kw", 35, 65, unit="kW"),
    Variable("time_s", 0.25, 0.5, unit="s"),
)
NOTES = (
    "The gear's dimensions, its steel, the probes and the ranges of the inputs are our "
    "reconstruction, so temperatures and errors cannot be compared with those of Derouiche et al.",
)
FIELD_INSTANTS = 10
MESH = Variable("mesh", fidelity={"coarse": 0.05, "fine": 1})
FINE, COARSE = (physics.STEPS, 48, 30), (50, 16, 10)  # time steps, and cells deep and across


def induction_heating(
    protocol: Literal["paper", "benchmark"] | None = None, fidelity: bool = False
) -> Problem:
    """14 probe histories and the whole field, by frequency, absorbed power and heating time.

    A `protocol` fixes the runs of an accuracy study. "paper": a Latin hypercube of 15, of which
    3 are held out in turn. "benchmark": five hypercubes of 12, each tested on 30 Halton points.
    `fidelity` adds the variable `mesh`, whose coarse level has a ninth of the cells.
    """
    mesh = tooth()
    nodes, steps = len(mesh.nodes), physics.STEPS
    on_mesh = partial(Layout, nodes=mesh.nodes * 1000, triangles=mesh.triangles)
    histories = Layout(np.arange(1, steps + 1) / steps, probes=tuple(PROBES))
    fields = on_mesh(np.arange(1, FIELD_INSTANTS + 1) / FIELD_INSTANTS)
    outputs = (
        *(Output(name, unit="°C") for name in PROBES),
        Output("probes", unit="°C", shape=(steps, len(PROBES)), layout=histories),
        Output("field", unit="°C", shape=(FIELD_INSTANTS, nodes), layout=fields),
        Output("final_field", unit="°C", shape=(nodes,), layout=on_mesh(end_of="field")),
    )
    return Problem(
        "induction-heating",
        (*VARIABLES, MESH) if fidelity else VARIABLES,
        outputs,
        solver("induction-heating", _call, outputs),
        notes=NOTES,
        transient="time_s",
        splits={"paper": _paper, "benchmark": _benchmark, None: None}[protocol],
    )


def temperatures(design: Design) -> Array:
    """(steps, nodes), from the end of the first step to the end of heating.

    Those of the coarse mesh are interpolated to the fine one's steps and nodes.
    """
    frequency, power = 1000 * design["frequency_khz"], 1000 * design["power_kw"]
    if design.get("mesh") != "coarse":
        return physics.heat(tooth(), frequency, power, design["time_s"])[1:]
    steps, deep, across = COARSE
    T = physics.heat(tooth(across, deep), frequency, power, design["time_s"], steps)
    T = T.reshape(steps + 1, deep + 1, across + 1)
    for axis, (coarse, fine) in enumerate(zip(COARSE, FINE, strict=True)):
        line = make_interp_spline(np.linspace(0, 1, coarse + 1), T, k=1, axis=axis)
        T = line(np.linspace(0, 1, fine + 1))
    return T.reshape(len(T), -1)[1:]


def solver(name: str, call: Callable[[Design], Any], outputs: Sequence[Output]) -> CallSolver:
    """Kept calls last as long as the files of this folder do, whatever else changes."""
    files = sorted(map(file_digest, Path(__file__).parent.glob("*.py")))
    return CallSolver(call, f"{name} {digest(files)}", outputs=outputs, thread_safe=True)


def _call(design: Design) -> dict[str, Any]:
    T = temperatures(design)
    probes, every = T[:, list(PROBES.values())], len(T) // FIELD_INSTANTS
    arrays = {"probes": probes, "field": T[every - 1 :: every].copy(), "final_field": T[-1].copy()}
    return dict(zip(PROBES, probes[-1], strict=True)) | arrays


def _paper(rng: Generator) -> list[Split]:
    runs, decode = qmc.LatinHypercube(3, rng=0).random(15), Space(VARIABLES).decode
    held = np.arange(15) // 3 == np.arange(5)[:, None]
    return [Split("12 of 15 runs", [(decode(runs[~each]), decode(runs[each])) for each in held])]


def _benchmark(rng: Generator) -> list[Split]:
    decode = Space(VARIABLES).decode
    test = decode(qmc.Halton(3, scramble=False).random(31)[1:])  # the first point is a corner
    designs = (qmc.LatinHypercube(3, rng=seed).random(12) for seed in range(5))
    return [Split("lhs", [(decode(each), test)]) for each in designs]
