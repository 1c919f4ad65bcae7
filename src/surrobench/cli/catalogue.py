"""`list` and `show`."""

import inspect
import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from surrobench.cli.arguments import Settings, parse_settings
from surrobench.core.errors import unknown
from surrobench.designs import DESIGNS
from surrobench.problems import PROBLEMS
from surrobench.strategies import STRATEGIES
from surrobench.surrogates import SURROGATES

REGISTRIES = {
    "problems": PROBLEMS,
    "surrogates": SURROGATES,
    "strategies": STRATEGIES,
    "designs": DESIGNS,
}
_SET_BY_RUNNER = {"size", "dimension", "rng", "oracle", "models", "history", "problem", "output"}


def list_names(
    kind: Annotated[
        str | None, typer.Argument(metavar=f"[{'|'.join(REGISTRIES)}]", help="Only this kind.")
    ] = None,
) -> None:
    """List the names that a study may use."""
    if kind is not None and kind not in REGISTRIES:
        raise unknown("kind", kind, REGISTRIES)
    for each in [kind] if kind else REGISTRIES:
        if not kind:
            print(f"{each}:")
        for name, (_, summary) in REGISTRIES[each].entries.items():
            print(f"{'' if kind else '  '}{name:<24}{summary}")


def show(
    name: Annotated[str, typer.Argument(help="One that list prints, or a problem file.")],
    settings: Settings = None,
) -> None:
    """Describe a problem or a method, and its options."""
    homes = [registry for registry in REGISTRIES.values() if name in registry.entries]
    is_file = name.lower().endswith(".toml")
    if not homes and not is_file:
        raise unknown("name", name, [k for each in REGISTRIES.values() for k in each.entries])
    for registry in homes:
        target = registry.load(name)
        print(f"{name} ({registry.kind}): {registry.entries[name][1]}")
        print(f"\n{inspect.getdoc(target) or ''}\n")
        _print_options(target, set() if registry is PROBLEMS else _SET_BY_RUNNER)
    if is_file or (PROBLEMS in homes and (settings or not _needs_options(PROBLEMS.load(name)))):
        _print_problem(name, parse_settings(settings))


def _needs_options(target: Any) -> bool:
    from surrobench.core.options import parameters

    return any(each.default is each.empty for each in parameters(target).values())


def _print_options(target: Any, hidden: set[str]) -> None:
    from surrobench.core.options import parameters

    options = [p for name, p in parameters(target).items() if name not in hidden]
    print("Options:" if options else "No options.")
    for each in options:
        line = f"  {each.name}"
        line += " (needed)" if each.default is each.empty else f" = {_written(each.default)}"
        kinds = (each.annotation, *get_args(each.annotation))
        if choices := [c for k in kinds if get_origin(k) is Literal for c in get_args(k)]:
            line += f"   one of {', '.join(map(_written, choices))}"
        print(f"{line:<34} # {remark}" if (remark := _remark(target, each.name)) else line)


def _remark(target: Any, option: str) -> str:
    """The comment beside an option where it is declared."""
    for owner in getattr(target, "__mro__", [target]):
        with suppress(OSError, TypeError):
            if found := re.search(
                rf"^ +{option}: .*?(?:  # (.*))?$", inspect.getsource(owner), re.M
            ):
                return found[1] or ""
    return ""


def _written(value: Any) -> str:
    """A value as a study file would have it."""
    return "(not set)" if value is None else json.dumps(value, default=repr)


def _print_problem(name: str, options: dict[str, Any]) -> None:
    from surrobench.study.entry import make_problem

    problem = make_problem(name, **options)
    print("Variables:")
    for v in problem.variables:
        facts = [", ".join(map(str, v.choices)) or f"{v.low:g} to {v.high:g} {v.unit}".strip()]
        facts += [f"a fidelity, at costs of {', '.join(f'{c:g}' for _, c in v.fidelity)}"] * bool(
            v.fidelity
        )
        facts += ["integer"] * (v.type == "integer") + ["log scale"] * (v.scale == "log")
        facts += [] if v.step is None else [f"in steps of {v.step:g}"]
        facts += [] if v.held is None else [f"a condition, held at {v.held:g}"]
        facts += [v.description] * bool(v.description)
        print(f"  {v.name:<22}{'; '.join(facts)}")
    if problem.rules:
        print("Rules:", *problem.rules, sep="\n  ")
    print("Outputs:")
    for o in problem.outputs:
        facts = [f"{o.goal}imise"] * bool(o.goal) + [f"an array {o.shape}"] * bool(o.shape)
        bounds = (("at least", o.low), ("at most", o.high))
        facts += [f"{word} {bound:g}" for word, bound in bounds if bound is not None]
        facts += [] if o.worst is None else [f"the worst of interest is {o.worst:g}"]
        facts += [f"in {o.unit}"] * bool(o.unit)
        facts += [o.description] * bool(o.description)
        print(f"  {o.name:<22}{'; '.join(facts)}".rstrip())
    if problem.optimum is not None:
        print(f"Known optimum: {problem.optimum:.10g}")
    for note in problem.notes:
        print(note)
