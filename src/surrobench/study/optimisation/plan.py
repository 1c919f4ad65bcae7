"""Cross problems, strategies, surrogates and seeds into runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from surrobench.core.columns import row_count
from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.types import Columns
from surrobench.storage.keys import key
from surrobench.strategies import STRATEGIES
from surrobench.study.case import Case
from surrobench.study.entry import (
    Entry,
    build_surrogate,
    parse_entries,
    parse_entry,
    refuse_repeated_labels,
)
from surrobench.study.optimisation.method import Strategy, build_strategy, own_surrogate
from surrobench.study.optimisation.pilot_record import recorded_pilot
from surrobench.study.optimisation.run import OptimisationRun
from surrobench.study.spec import Study, check_size
from surrobench.study.task import Plan
from surrobench.surrogates import SURROGATES

MAX_OBJECTIVES = 8  # exact hypervolume takes time exponential in their number


@dataclass(frozen=True, eq=False)
class Method:
    label: str
    strategy: Entry
    surrogate: Entry | None = None

    def build(self) -> Strategy:
        return build_strategy(self.strategy, self.surrogate and build_surrogate(self.surrogate))

    def code(self) -> str:
        return digest(
            self.strategy.code(STRATEGIES), self.surrogate and self.surrogate.code(SURROGATES)
        )


def plan(study: Study, cases: Sequence[Case]) -> Plan:
    accuracy_keys = ("designs", "sizes", "test_size", "outputs", "press", "max_points")
    study.refuse_keys(*accuracy_keys, because="with strategies")
    if study.budget is None:
        raise InputError("key 'budget' is needed: the number of true evaluations a run")
    methods = _methods(study)
    check_size(len(cases) * len(methods) * len(study.seeds))
    built = [(method, method.build(), method.code()) for method in methods]
    tasks, extra = [], {}
    for case in cases:
        problem = case.drawn(study.seeds[0])
        if len(problem.objectives) > MAX_OBJECTIVES:
            raise InputError(
                f"problem {case.label!r} has {len(problem.objectives)} objectives; "
                f"the limit is {MAX_OBJECTIVES}"
            )
        budget = study.budget_for(problem.space.dimension)
        past = None if study.pilot else past_results(study, problem)
        kept = past and {name: values.tolist() for name, values in past.items()}
        pilot = recorded_pilot(study, case, {m.label: (m.strategy, m.surrogate) for m in methods})
        facts = case.recorded(budget=budget, past=kept, raced=bool(study.race), pilot=pilot)
        extra[case.label] = replace(facts, definition=problem, drawn=case.is_emulated)
        audits = problem.cheap if study.audit is None else study.audit
        for method, strategy, code in built:
            skip = _refusal(strategy, Oracle(problem, budget, past=past))
            recipe = key(case.fingerprint, code, budget, kept)
            labels: dict[str, Any] = {
                "problem": case.label,
                "method": method.label,
                "strategy": method.strategy.label,
                "surrogate": method.surrogate.label if method.surrogate else "",
            }
            tasks += [
                OptimisationRun(
                    digest(recipe, case.revision, seed, audits and bool(method.surrogate)), recipe,
                    labels | {"seed": seed}, skip, budget, case, method.strategy,
                    method.surrogate, audits, past,
                )
                for seed in study.seeds
            ]  # fmt: skip
    return Plan("optimisation", tasks, extra)


def _methods(study: Study) -> list[Method]:
    surrogates = parse_entries("surrogate", study.surrogates, study.base)
    for each in surrogates:
        build_surrogate(each)  # a misspelt one is an error even where no strategy uses it
    methods = []
    for entry in parse_entries("strategy", study.strategies, study.base):
        with entry.named_in_errors():
            own = own_surrogate(entry)
        if own is None:
            methods.append(Method(entry.label, entry))
        elif "surrogate" in entry.options or not surrogates:
            model = parse_entry("surrogate", entry.options.get("surrogate", own), study.base)
            methods.append(Method(entry.label, entry, model))
        else:
            methods += [Method(f"{entry.label}+{each.label}", entry, each) for each in surrogates]
    refuse_repeated_labels("method", [method.label for method in methods])
    return methods


def _refusal(strategy: Strategy, oracle: Oracle) -> str:
    if not oracle.n_objectives:
        return "the problem has no objective"
    if not oracle.dimension:
        return "every variable is fixed"
    return (strategy.refuses(oracle) if hasattr(strategy, "refuses") else None) or ""


def past_results(study: Study, problem: Problem) -> Columns | None:
    if study.start_from is None:
        return None
    from surrobench.tabular.columns import read_runs
    from surrobench.tabular.reader import read_table

    path = study.base / study.start_from
    table = read_table(path)
    try:
        finished, _ = read_runs(problem, table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not row_count(finished):
        raise InputError(f"{path}: no row has its outputs, so there is nothing to start from")
    return finished
