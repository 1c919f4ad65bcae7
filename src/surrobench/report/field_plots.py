"""Draw the samples of an array output. `samples` maps methods to them, the best first."""

from itertools import cycle, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from surrobench.metrics.prediction import r_squared
from surrobench.report.chart import Axis, Chart, Layer, Panel, even_columns
from surrobench.report.sections.residuals import diagonal
from surrobench.report.style import COLOURS, Look, panels, short
from surrobench.results.base import stack
from surrobench.surrogates.validation import Conformal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fields(figure: "Figure", samples: dict[str, Any]) -> None:
    method, best = next(iter(samples.items()))
    mesh, true = best["field"], np.array(best["field"]["true"])
    x, y = np.array(mesh["nodes"]).T
    heat = {"cmap": "inferno", "vmin": true.min(), "vmax": true.max()}
    maps = [("true", true, heat), (f"predicted by {short(method)}", true + mesh["error"], heat)]
    errors = {method: np.array(sample["field"]["error"]) for method, sample in samples.items()}
    most = np.abs(list(errors.values())).max() or 1
    signed = {"cmap": "RdBu_r", "vmin": -most, "vmax": most}
    for method, error in errors.items():
        maps.append((f"error of {short(method)}, at most {np.abs(error).max():.3g}", error, signed))
    for axes, (title, values, style) in zip(panels(figure, len(maps), 2), maps, strict=True):
        if cells := mesh["triangles"]:
            drawn: Any = axes.tripcolor(x, y, values, triangles=cells, shading="gouraud", **style)
        else:
            drawn = axes.scatter(x, y, c=values, s=6, linewidths=0, **style)
        drawn.set_rasterized(True)
        axes.set(title=title, aspect="equal")
        axes.set_axis_off()
        figure.colorbar(drawn, ax=axes, label=best["unit"], aspect=10, shrink=0.8)


def curves(samples: dict[str, Any], methods: dict[str, Look]) -> Chart:
    """A row for each curve: its values, and the errors in them."""
    best = next(iter(samples.values()))
    x, unit = np.array(best.get("instants") or best["places"]), best["unit"]
    across, rows = Axis("share of the run" if "instants" in best else "index of the value"), []
    for name, curve in best["curves"].items():
        values, errors, missed = [], [], []
        for method, sample in samples.items():
            own = {key: np.array(each, float) for key, each in sample["curves"][name].items()}
            error = own["predicted"] - own["true"]
            interval = sample.get("interval", {"factor": np.nan})  # format 1 kept none
            band = Conformal(**interval).half_widths(own.get("std", np.full(len(x), np.nan)))
            where = {"method": method, "x": x}
            values.append(where | {"y": own["predicted"]})
            errors.append(where | {"y": error, "low": error - band, "high": error + band})
            missed.append(where | {"y": own.get("projected", np.nan) - own["true"]})
        truth = Layer("line", {"x": x, "y": curve["true"]}, "simulated", line="--", size=0.8)
        exact = Layer("line", stack(missed), "with exact coefficients", line=":", size=0.7)
        layers = [Layer("rule", {"y": [0]}, size=0.5), exact, Layer("line", stack(errors))]
        rows += [
            Panel([Layer("line", stack(values)), truth], across, Axis(unit or "value"), name, 2.2),
            Panel(layers, across, Axis("predicted − true"), f"error in {name}", 2.2),
        ]
    return Chart(rows, methods, columns=2, shared="x")


def training(sample: dict[str, Any]) -> Chart:
    runs, instants = sample["training"], np.array(sample["instants"])
    time = f"time ({runs['unit']})" if runs["unit"] else "time"
    both = []
    for name, lengths in ((time, runs["durations"]), ("share of the run", repeat(1))):
        layers = [
            Layer("line", {"x": instants * length, "y": y}, colour=colour, size=0.7)
            for y, length, colour in zip(runs["histories"], lengths, cycle(COLOURS))
        ]
        both.append(Panel(layers, Axis(name), Axis(sample["unit"]), height=2.6))
    return Chart(both, columns=2, shared="y")


def singular_values(sample: dict[str, Any]) -> Chart:
    both = []
    for j, title in enumerate(("as they are", "less their mean")):
        layers = []
        for (name, spectra), colour in zip(sample["singular_values"].items(), cycle(COLOURS)):
            values = np.array(spectra[j])
            values = values[values > 1e-6 * values[0]] / (values[0] or 1)
            data = {"x": np.arange(len(values)) + 1, "y": values}
            layers += [Layer("line", data, name, colour), Layer("dot", data, colour=colour)]
        axes = Axis("mode", integer=True), Axis("singular value, over the largest", log=True)
        both.append(Panel(layers, *axes, title, 2.6))
    return Chart(both, columns=2, shared="y")


def coefficients(found: dict[str, Any], methods: dict[str, Look]) -> Chart:
    each = []
    for method, pairs in found.items():
        layers, scores = [], []
        for part, pair in pairs.items():
            true, predicted = np.array(pair)[..., 0]
            scores.append(f"{part} R² {r_squared(true, predicted):.3f}")
            dots = {"x": true, "y": predicted, "method": method}
            layers += [
                diagonal(true),
                Layer("dot" if part == "test" else "ring", dots, part, marker="o"),
            ]
        title = f"{method}: {', '.join(scores)}"
        each.append(Panel(layers, Axis("true"), Axis("predicted"), title, 2.5, method))
    methods = {method: methods[method] for method in found}
    return Chart(each, methods, even_columns(len(each)), shared="xy")
