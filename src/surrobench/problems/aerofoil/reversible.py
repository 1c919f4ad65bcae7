"""A fan-blade section that works alike in both flow directions, after Angelini et al. (2018)."""

from dataclasses import replace
from typing import Annotated, Literal

from annotated_types import Ge, Le

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.problems.aerofoil.cut_outline import CutOutline
from surrobench.problems.aerofoil.geometry import FACTORS, outline, scored_outline
from surrobench.problems.aerofoil.neural import neuralfoil_performance, small_or_large
from surrobench.problems.fronts.shipped import shipped_front

CASES = {  # Reynolds number, design lift coefficient
    "A": (6.75e5, 0.3),
    "B": (6.75e5, 0.7),
    "C": (1.05e6, 0.5),
    "D": (1.425e6, 0.3),
    "E": (1.425e6, 0.7),
}
LEVELS = {"neuralfoil": {"small": 0.05, "large": 1}, "xfoil": {"neuralfoil": 0.002, "xfoil": 1}}
OBJECTIVES = (
    Output("efficiency", "max", description="lift over drag at the design lift coefficient"),
    Output("stall_margin", "max", unit="deg", description="angle from the design point to stall"),
)


def reversible_aerofoil(
    case: Literal["A", "B", "C", "D", "E"] = "C",
    re: Annotated[float, Ge(3e5), Le(1.8e6)] | None = None,
    cls: Annotated[float, Ge(0.1), Le(0.9)] | None = None,
    solver: Literal["neuralfoil", "xfoil"] = "neuralfoil",
    fidelity: bool = False,
) -> Problem:
    """Maximise efficiency (lift over drag) and stall margin at a design lift coefficient.

    `case` sets the Reynolds number `re` and that coefficient `cls`, and either may be given to
    replace the case's. The five cases have reference fronts, on NeuralFoil only.

    `fidelity` adds a cheap level, in the variable `model`: NeuralFoil under XFOIL, at a
    five-hundredth of its cost, or a small network under NeuralFoil's large one, at a nominal
    twentieth.
    """
    held = (re or CASES[case][0], cls or CASES[case][1])
    conditions = (
        Variable("re", 3e5, 1.8e6, held=held[0], description="Reynolds number"),
        Variable("cls", 0.1, 0.9, held=held[1], description="design lift coefficient"),
    )
    letter = next((letter for letter, each in CASES.items() if each == held), None)
    front = shipped_front(f"reversible-aerofoil-{letter}", 2) if letter else None
    problem = Problem(
        "reversible-aerofoil",
        FACTORS + conditions,
        (
            *OBJECTIVES,
            Output("analysis_confidence", description="NeuralFoil's trust in its answer, 0 to 1"),
        ),
        neuralfoil_performance,
        front=front,
        cheap=True,
        outline=CutOutline(outline, scored_outline),
    )
    if fidelity:
        model = Variable("model", fidelity=LEVELS[solver])
        problem = replace(problem, variables=(*problem.variables, model), function=small_or_large)
    return _on_xfoil(problem) if solver == "xfoil" else problem


def _on_xfoil(problem: Problem) -> Problem:
    """NeuralFoil's front is not XFOIL's, but is near enough to give scales that no rival moves."""
    from surrobench.problems.aerofoil.xfoil import xfoil_solver

    if (front := problem.front) is not None:
        note = "The ideal and the nadir are those of NeuralFoil's front; XFOIL may pass them."
        ideal, nadir = front.max(axis=0).tolist(), front.min(axis=0).tolist()
        problem = replace(problem, front=None, ideal=ideal, nadir=nadir, notes=(note,))
    outputs = (
        *OBJECTIVES,
        Output("hung_sweeps", description="XFOIL sweeps that hung and were ended"),
    )
    return replace(problem, outputs=outputs, function=xfoil_solver(), cheap=False)
