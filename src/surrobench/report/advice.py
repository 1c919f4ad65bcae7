"""What one run recommends, in plain sentences."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from surrobench.analysis.explain import Explanation
from surrobench.core.fidelity import COST
from surrobench.report.digits import count, number, percent
from surrobench.report.names import listed, settings
from surrobench.report.section import Finding
from surrobench.results.base import Results
from surrobench.results.design import DesignResults
from surrobench.study.design.stopping import GAIN

MOST_VARIABLES = 12  # in a sentence


@lru_cache(maxsize=1)
def explanation(results: Results) -> Explanation:
    assert isinstance(results, DesignResults)
    return Explanation(results)


def finding(results: Results) -> Finding:
    assert isinstance(results, DesignResults)
    (label,) = results.problems
    found = _infeasible(results) if results.design is None else _design(results)
    sentences = [*found, *_calls(results), *results.problem.notes]
    if results.unfinished:
        sentences[0] = f"This run is unfinished. {sentences[0]}"
    return Finding(label, tuple(sentences))


def _values(design: Any, quantities: Any) -> str:
    def told(each: Any) -> str:
        value = design[each.name]
        text = number(value, 6) if isinstance(value, float) else value
        return f"{each.name} = {text} {each.unit}".strip()

    return listed(list(map(told, quantities)), MOST_VARIABLES)


def _design(results: DesignResults) -> Iterator[str]:
    problem, design, size = results.problem, explanation(results).design, len(results.fronts)
    front = f"the front of {count(size, 'design')}"
    which = {
        "best": "The best design",
        "knee": f"The knee of {front}",
        "middle": f"The middle of {front}, which has no knee," if size > 2 else f"One of {front}",
        "weights": f"Of {front}, the pick by the weights",
    }[results.picked_by]
    if size == 1 < len(problem.objectives):
        which = "The only design on the front"
    elif results.picked_by == "weights":
        which += f" ({settings(results.stored.manifest.study['weights'])})"
    call = f"call {design['evaluation']}" if design["evaluation"] else "a past result"
    noisy = results.history.noisy
    yield f"{which} is {call}, with {'an estimated ' * noisy}{_values(design, problem.objectives)}."
    yield f"It has {_values(design, problem.space.variables)}."
    if noisy:
        yield (
            "The simulator is noisy, so it was chosen by a model of all readings"
            f"{', with a margin on constraints' * bool(problem.limits)}. Repeat it to confirm."
        )
    limits = explanation(results).limits()
    binding = limits[limits["binds"]].to_numpy() if len(limits) else []
    if len(binding):
        told = [f"{name} {side} {limit:g}" if side else name for name, side, limit, *_ in binding]
        yield f"It lies at these limits: {listed(told, MOST_VARIABLES)}."
    else:
        yield "No limit binds: it lies at no bound or constraint."


def _infeasible(results: DesignResults) -> Iterator[str]:
    problem, history = results.problem, results.history
    if not len(history):
        level = problem.fidelity
        at = f" at {level.name} = {problem.dearest}" if level else ""
        yield f"No call{at} has ended{' yet' * results.unfinished}, so no design is recommended."
        return
    yield "No design is known to be feasible, so none is recommended."
    violation = np.where(history.feasible, np.inf, history.violation)
    if np.isfinite(violation).any():
        row = results.calls.iloc[nearest := int(violation.argmin())]
        broken = {
            k for (k, _, _), g in zip(problem.limits, history.G[nearest], strict=True) if g > 0
        }
        outputs = [each for each in problem.outputs if each.name in broken]
        where = _values(row, problem.space.variables)
        yield f"The nearest has {_values(row, outputs)}, at {where}."


def _calls(results: DesignResults) -> Iterator[str]:
    (facts,), run = results.stored.manifest.problems.values(), results.runs.iloc[0]
    free, spent = int((results.calls["evaluation"] == 0).sum()), run["evaluations"]
    parts = [f"{spent:,} of {facts.budget:,} calls were made, by {run['method']}"]
    if level := results.problem.fidelity:
        spent, made = run[COST], results.evaluations.query("evaluation > 0")[level.name].tolist()
        each = listed([f"{made.count(k):,} at {level.name} = {k}" for k in level.choices], 12)
        parts = [
            f"{run['method']} spent {spent:g} of a budget of {facts.budget:,}, on calls: {each}"
        ]
    parts += [f"{run['failures']:,} failed"]
    parts += [f"{count(free, 'past result')} came free"] * bool(free)
    parts += [f"{count(facts.checks, 'more call')} checked the simulator"] * bool(facts.checks)
    yield f"{'; '.join(parts)}."
    if results.settled:
        several = len(results.problem.objectives) > 1
        scale = "the hypervolume" if several else "the objective's range"
        yield f"Further calls are unlikely to gain more than {percent(GAIN)} of {scale}."
    elif results.unfinished:
        yield "If it was stopped, the same command goes on."
    elif spent + 1 <= (facts.budget or 0):
        yield "It ended early: the strategy has no new design to try."
    else:
        yield "Further calls may still gain; the same command with a larger budget goes on."
