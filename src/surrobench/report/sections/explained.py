"""One run: which limits bind, which variables matter, and slices through its design."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrobench.analysis.explain import BINDS, STEP, Explanation
from surrobench.core.space import Variable
from surrobench.report.advice import explanation
from surrobench.report.chart import Chart, Layer, Panel, axis_of, even_columns, places
from surrobench.report.digits import number, percent
from surrobench.report.names import listed
from surrobench.report.section import Block, Chapter, Finding, Plot, Text
from surrobench.report.sections.recommended import star
from surrobench.report.style import COLOURS
from surrobench.report.table import Table
from surrobench.results.design import DesignResults

MOST_SLICES, COLUMNS = 8, 4
MATTERS, NEGLIGIBLE = 0.05, 0.05  # a total index that is surely above the one, or below the other


def section(results: DesignResults) -> Iterator[Block]:
    if results.design is None:
        return
    explained = explanation(results)
    yield Chapter("What the calls tell")
    if len(limits := explained.limits()):
        yield Table(
            "limits", "Limits at the design",
            f"A constraint binds if its slack is within {percent(BINDS)} of the limit, or of the "
            "range that the calls showed if that is less"
            + ", plus the scatter of a reading" * results.history.noisy
            + ", or if it keeps a discrete variable from a better next value. A variable is "
            "listed if it lies on a bound. Easing a limit that binds may allow a better design.",
            limits.assign(binds=np.where(limits["binds"], "yes", "no")), digits=4,
        )  # fmt: skip
    if not explained.models:
        yield Text("There are too few calls yet to say which variables matter.", "note")
        return
    effects, indices = explained.effects(), explained.indices()
    for output in explained.models:
        own = effects[effects["output"] == output]
        own = own.iloc[np.argsort(-own["change"].abs().to_numpy(), kind="stable")]
        box = [_over_box(indices[indices["output"] == output])] if len(indices) else []
        yield Finding(f"Which variables matter for {output}", (_near(output, own), *box))
        yield _slices(explained, output, list(own["variable"][:MOST_SLICES]))
    if len(indices):
        effects = effects.merge(indices[["output", "variable", "total", "total_low", "total_high"]])
    both = effects.rename(
        columns={"margin": "±", "total": "total index", "total_low": "low", "total_high": "high"}
    )
    yield Table(
        "effects", "Effects of the variables",
        f"The change is the model's, when that variable moves by up to {percent(STEP)} of its "
        "range or to another of its values. The total Sobol index is its share of the output's "
        "variance over the whole box. Both have 95 % intervals from held-out calls; ∞ is too far "
        "from any call to tell.",
        both, folded=True,
    )  # fmt: skip


def _near(output: str, effects: pd.DataFrame) -> str:
    shown = effects[effects["change"].abs() > effects["margin"]]
    if shown.empty:
        return (
            f"Near the design, no variable's effect on {output} is larger than the model's error."
        )
    told = [
        f"{name} ({'+' * (change > 0)}{number(change, 2)} at "
        f"{number(to, 4) if isinstance(to, float) else to})"
        for _, name, to, change, _ in shown.to_numpy()
    ]
    rest = list(effects.drop(shown.index).dropna(subset="change")["variable"])
    pinned = list(effects.loc[effects["change"].isna(), "variable"])
    unclear = f" Any effect of {listed(rest)} is within the model's error." * bool(rest)
    unclear += f" The rules do not let {listed(pinned)} move alone." * bool(pinned)
    return f"Near the design, {output} changes most with {listed(told, 5)}.{unclear}"


def _over_box(indices: pd.DataFrame) -> str:
    indices = indices.sort_values("total", ascending=False)
    large = indices[indices["total_low"] > MATTERS]
    small = list(indices.loc[indices["total_high"] < NEGLIGIBLE, "variable"])
    if large.empty and not small:
        return "Over the whole box, the calls are too few or too close together to tell."
    shares = [
        f"{row.variable} in {100 * row.total_low:.0f} to {min(100 * row.total_high, 100):.0f} %"
        for row in large.itertuples()
    ]
    parts = [f"its variance involves {listed(shares, 5)}"] * bool(shares)
    parts += [f"under {percent(NEGLIGIBLE)} of it involves {listed(small)}"] * bool(small)
    return f"Over the whole box, {', and '.join(parts)}."


def _slices(explained: Explanation, output: str, names: list[str]) -> Plot:
    variables = [v for v in explained.results.problem.space.variables if v.name in names]
    panels = [_slice(explained, output, variable) for variable in variables]
    return Plot(
        f"slices-{output}",
        f"Slices of {output} through the design",
        "One variable moves, and the others stay. The line is a Gaussian process, and the band its "
        "95 % interval from held-out calls. Where the line is dotted, no call is near enough to "
        "check it."
        + " It ends at a rule, but the variables of an equality give way to each other."
        * bool(explained.rules)
        + f" These are the {MOST_SLICES} variables with the largest effects."
        * (explained.results.problem.space.dimension > MOST_SLICES),
        Chart(panels, columns=even_columns(len(panels), COLUMNS), shared="y"),
    )


def _slice(explained: Explanation, output: str, variable: Variable) -> Panel:
    (quantity,) = (each for each in explained.results.problem.outputs if each.name == output)
    cut, design, blue = explained.along(output, variable), explained.design, COLOURS[0]
    y, checked = cut.predicted, np.isfinite(cut.margin + cut.predicted)
    whole = pd.DataFrame({"x": places(variable, cut.values), "y": y})
    whole["group"] = np.cumsum(np.isnan(y))  # a line breaks wherever it has no value
    sure = whole.assign(low=y - cut.margin, high=y + cut.margin, group=np.cumsum(~checked))[checked]
    if variable.choices or variable.levels <= 20:
        layers = [
            Layer("dot", sure, colour=blue, size=0.8),
            Layer("ring", whole[~checked], "unchecked", blue, size=0.8),
        ]
    else:
        layers = [
            Layer("line", whole, colour=blue, line=":", size=0.7),
            Layer("line", sure, "model", blue),
        ]
    bounds = [each for each in (quantity.low, quantity.high) if each is not None]
    layers += [
        Layer("rule", {"y": bounds}, "limit", line="--", size=0.7),
        star(places(variable, [design[variable.name]])[0], design[output], "design"),
    ]
    return Panel(layers, axis_of(variable), axis_of(quantity), height=2.1)
