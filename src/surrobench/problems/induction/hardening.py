"""Contour hardening: heat the whole surface of a tooth evenly, and keep its core cool."""

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.types import Design, Positive
from surrobench.problems.induction.heating import MESH, NOTES, VARIABLES, solver, temperatures
from surrobench.problems.induction.tooth import PROBES, tooth


def induction_hardening(
    surface_min: Positive = 850, core_max: Positive = 400, fidelity: bool = False
) -> Problem:
    """The least `unevenness`: the hottest less the coldest point of the surface when heating ends.

    The coldest must reach `surface_min` (°C), so that all of it turns to austenite, while the
    core, 5.3 mm below the tooth's tip, stays under `core_max`. `fidelity` adds the variable `mesh`,
    whose coarse level has a ninth of the cells.
    """
    outputs = (
        Output("unevenness", goal="min", unit="K"),
        Output("coldest_surface", low=surface_min, unit="°C"),
        Output("core", high=core_max, unit="°C"),
    )
    name, variables = "induction-hardening", (*VARIABLES, MESH) if fidelity else VARIABLES
    return Problem(name, variables, outputs, solver(name, _call, outputs), notes=NOTES)


def _call(design: Design) -> dict[str, float]:
    T = temperatures(design)[-1]
    surface = T[: len(tooth().length)]
    return {
        "unevenness": surface.max() - surface.min(),
        "coldest_surface": surface.min(),
        "core": T[PROBES["T4"]],
    }
