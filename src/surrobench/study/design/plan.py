"""What `optimise` is asked for. It is checked as a study of one problem, strategy and seed is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError, unknown
from surrobench.core.hashing import digest
from surrobench.study.case import Case
from surrobench.study.entry import build_surrogate
from surrobench.study.optimisation.method import Strategy, build_strategy
from surrobench.study.optimisation.run import OptimisationRun
from surrobench.study.runner import count_jobs, plan_study
from surrobench.study.spec import Study

Weights = Mapping[str, float] | Sequence[float] | None


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `optimise`, which describes them, but for the problem and the folder."""

    budget: int | str
    strategy: Any = None
    surrogate: Any = None
    seed: int = 0
    start_from: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    weights: Weights = None
    stop_early: bool = False
    command: str = ""


def with_log(case: Case, folder: Path) -> Case:
    """The case with its calls kept in `folder`. A run goes on from them, however cheap they are."""
    if not case.identity:
        identity = digest(case.code or case.fingerprint, case.problem().identity)
        case = replace(case, identity=identity)
    return case.kept_in(folder)


def plan_run(case: Case, request: Request) -> OptimisationRun:
    if request.jobs is not None:
        count_jobs(request.jobs)
    weights_of(case.problem(), request.weights)
    study = Study(
        problems=[case.label], budget=request.budget, seeds=[request.seed],
        strategies=["auto" if request.strategy is None else request.strategy],
        surrogates=[] if request.surrogate is None else [request.surrogate],
        start_from=request.start_from,
    )  # fmt: skip
    (run,) = plan_study(study, [case]).tasks
    assert isinstance(run, OptimisationRun)
    if request.surrogate is not None and not run.surrogate:
        raise InputError(f"{run.labels['method']} uses no surrogate; leave the surrogate out")
    if run.skip:
        raise InputError(f"{run.labels['method']} cannot take {case.label}: {run.skip}")
    return run


def strategy_of(run: OptimisationRun) -> Strategy:
    seed, problem = run.labels["seed"], run.case.problem()
    model = run.surrogate and build_surrogate(run.surrogate, seed, problem=problem)
    return build_strategy(run.strategy, model)


def weights_of(problem: Definition, weights: Weights) -> dict[str, float] | None:
    """A weight for each objective, from a list in their order or from a table by name."""
    if weights is None:
        return None
    names = [each.name for each in problem.objectives]
    if len(names) < 2:
        raise InputError(f"weights pick from a front, and {problem.name} has no second objective")
    for name in weights if isinstance(weights, Mapping) else ():
        if name not in names:
            raise unknown("objective", name, names)
    try:
        listed = [weights[name] for name in names] if isinstance(weights, Mapping) else weights
        found = dict(zip(names, map(float, listed), strict=True))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"weights: give one number for each of {', '.join(names)}") from None
    if not (all(0 <= each < math.inf for each in found.values()) and any(found.values())):
        raise InputError("weights are 0 or more, and at least one is above 0")
    return found
