"""A fan-blade section that works alike in both flow directions, after Angelini et al. (2018)."""

from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from surrobench.core.problem import Output, Problem
from surrobench.core.space import Variable
from surrobench.problems.aerofoil.geometry import FACTORS, outline
from surrobench.problems.aerofoil.neural import neuralfoil_performance
from surrobench.problems.fronts import shipped_front

CASES = {  # Reynolds number, design lift coefficient
    "A": (6.75e5, 0.3),
    "B": (6.75e5, 0.7),
    "C": (1.05e6, 0.5),
    "D": (1.425e6, 0.3),
    "E": (1.425e6, 0.7),
}
OBJECTIVES = (Output("efficiency", "max"), Output("stall_margin", "max", unit="deg"))


def reversible_aerofoil(
    case: Literal["A", "B", "C", "D", "E"] = "C",
    re: Annotated[float, Ge(3e5), Le(1.8e6)] | None = None,
    cls: Annotated[float, Ge(0.1), Le(0.9)] | None = None,
    solver: Literal["neuralfoil", "xfoil"] = "neuralfoil",
) -> Problem:
    """Maximise efficiency (lift over drag) and stall margin at a design lift coefficient.

    `case` sets the Reynolds number `re` and that coefficient `cls`, and either may be given to
    replace the case's. The five cases have reference fronts, on NeuralFoil only.
    """
    held = (re or CASES[case][0], cls or CASES[case][1])
    conditions = Variable("re", 3e5, 1.8e6, held=held[0]), Variable("cls", 0.1, 0.9, held=held[1])
    common: dict[str, Any] = {
        "name": "reversible-aerofoil",
        "variables": FACTORS + conditions,
        "outline": outline,
    }
    if solver == "xfoil":
        from surrobench.problems.aerofoil.xfoil import xfoil_solver

        return Problem(outputs=OBJECTIVES, function=xfoil_solver(), **common)
    letter = next((letter for letter, each in CASES.items() if each == held), None)
    return Problem(
        outputs=(*OBJECTIVES, Output("analysis_confidence")),
        function=neuralfoil_performance,
        front=shipped_front(f"reversible-aerofoil-{letter}", 2) if letter else None,
        cheap=True,
        **common,
    )
