"""Choose a compressor cascade that turns the flow much and loses little, on and off design."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Interval

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns
from surrobench.problems.cascade.correlations import Cascade
from surrobench.problems.fronts.shipped import shipped_front

VARIABLES = (
    Variable("camber", 0.4, 1.2),
    Variable("solidity", 0.5, 1.5),
    Variable("attack", 4.0, 22.0, unit="deg"),
)
OUTPUTS = (Output("turning", "max", unit="deg"), Output("loss", "min"), Output("diffusion", high=2))
INLET_ANGLE = 55.0
SWING = 4.0  # degrees by which the inlet flow turns either way, while the blades stay put
NOTE = (
    "The cascade is our reconstruction, from Aungier's correlations for NACA 65 blades at low "
    "speed. Check a design on a flow solver or a rig before use."
)


def _simulate(predict: Callable[[Cascade], dict[str, Array]], designs: Columns) -> Columns:
    design = Cascade(**designs)
    deviation = predict(design)["deviation"]
    swung = [
        replace(design, inlet_angle=design.inlet_angle + by, attack=design.attack + by)
        for by in (-SWING, SWING)
    ]
    return {
        "turning": design.inlet_angle - design.ideal_outlet_angle - deviation,
        "loss": np.exp(np.max([predict(each)["log_loss"] for each in swung], axis=0)),
        "diffusion": design.diffusion(deviation),
    }


def compressor_cascade(
    inlet_angle: Annotated[float, Interval(ge=30, le=70)] = INLET_ANGLE,
    measurements: Path | None = None,
) -> Problem:
    """Maximise the turning of NACA 65 blades, and minimise their loss 4° off the design point.

    `camber` is the design lift coefficient, and the equivalent `diffusion` ratio is at most 2. The
    simulator is Aungier's correlations. Given a table of `measurements` (see `measured-cascades`),
    it learns their error and adds that. Only the default problem has a reference front.
    """
    condition = Variable("inlet_angle", 30.0, 70.0, unit="deg", held=inlet_angle)
    is_default = inlet_angle == INLET_ANGLE and measurements is None
    problem = Problem(
        "compressor-cascade",
        (*VARIABLES, condition),
        OUTPUTS,
        partial(_simulate, Cascade.predicted),
        front=shipped_front("compressor-cascade", 2) if is_default else None,
        cheap=True,
        notes=(NOTE,),
    )
    return problem if measurements is None else _corrected(problem, measurements, inlet_angle)


def _corrected(problem: Problem, path: Path, inlet_angle: float) -> Problem:
    from surrobench.problems.cascade.correction import learn_correction
    from surrobench.problems.cascade.measurements import read_measurements

    measured = read_measurements(path)
    predict, notes = learn_correction(measured)
    return replace(
        problem,
        function=partial(_simulate, predict),
        identity=measured.identity,
        notes=(*problem.notes, *notes, *_gaps(measured.points, inlet_angle)),
    )


def _gaps(points: Cascade, inlet_angle: float) -> Iterator[str]:
    """Where the problem asks for what was not measured, which no held-out cascade has tested."""
    asked = {each.name: (each.low, each.high) for each in VARIABLES}
    asked["attack"] = asked["attack"][0] - SWING, asked["attack"][1] + SWING
    asked["inlet_angle"] = inlet_angle - SWING, inlet_angle + SWING
    for name, (low, high) in asked.items():
        values = np.unique(getattr(points, name))
        if len(values) == 2:
            yield f"Only two values of {name} were measured, so between them it is interpolated."
        if low < values[0] or high > values[-1]:
            yield (
                f"The problem takes {name} from {low:g} to {high:g}, and the measurements from "
                f"{values[0]:g} to {values[-1]:g}. Beyond them the correction is extrapolated."
            )
