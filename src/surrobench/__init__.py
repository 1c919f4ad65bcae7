"""Compare surrogate models and optimisation strategies for costly simulators.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "run": "api.studies",
    "optimise": "api.design",
    "Optimiser": "study.design.optimiser",
    "load": "api.reports",
    "write_report": "api.reports",
    "baseline": "api.gate",
    "check": "api.gate",
    "problem": "api.named",
    "surrogate": "api.named",
    "fit": "api.fit",
    "tables": "report.build",
    "verdicts": "report.verdict",
    "standings": "analysis.standings",
    "score": "analysis.score",
    "sensitivity": "analysis.sensitivity",
    "reliability": "analysis.reliability",
    "complementary_intersection": "analysis.reliability",
    "plot_sensitivity": "report.analyses",
    "plot_reliability": "report.analyses",
    "Study": "study.spec",
    "Results": "results.base",
    "Problem": "core.problem",
    "Match": "core.match",
    "Output": "core.definition",
    "Variable": "core.space",
    "Layout": "core.layout",
    "Oracle": "core.oracle",
    "History": "core.history",
    "Outcome": "core.history",
    "Models": "strategies.model_based.models",
    "ModelBased": "strategies.model_based.loop",
    "CallSolver": "simulators.solver",
    "CallFailed": "processes.program",
    "suggest": "study.suggest",
    "InputError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
