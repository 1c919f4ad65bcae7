"""What the variables and outputs of each problem stand for."""

from collections.abc import Iterator

import pandas as pd

from surrobench.core.space import Variable
from surrobench.report.section import Block, chapter_of
from surrobench.report.table import Table
from surrobench.report.words import names_in
from surrobench.results.base import Results


def section(results: Results) -> Iterator[Block]:
    for label, problem in results.problems.items():
        if not names_in(results, label):
            continue
        rows = [(v.name, v.description, _values(v), v.unit) for v in problem.variables]
        for o in problem.outputs:
            bounds = (("at least", o.low), ("at most", o.high))
            role = [f"{o.goal}imised"] * bool(o.goal)
            role += [f"{word} {bound:.10g}" for word, bound in bounds if bound is not None]
            rows.append((o.name, o.description, ", ".join(role) or "recorded", o.unit))
        frame = pd.DataFrame(rows, columns=["symbol", "meaning", "values", "unit"])
        yield chapter_of(label)
        yield Table(
            f"variables-{label}",
            "Variables and outputs",
            "The simulator's inputs come first, then its outputs.",
            frame if frame["unit"].any() else frame.drop(columns="unit"),
        )


def _values(variable: Variable) -> str:
    if variable.choices:
        return ", ".join(map(str, variable.choices))
    held = "" if variable.held is None else f"; held at {variable.held:.10g} while optimising"
    return f"{variable.low:.10g} to {variable.high:.10g}{held}"
