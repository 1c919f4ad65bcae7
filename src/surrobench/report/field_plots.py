"""Draw the samples of an array output. `samples` maps methods to them, the best first."""

from typing import TYPE_CHECKING, Any

import numpy as np

from surrobench.metrics.errors import Z95
from surrobench.metrics.prediction import r_squared
from surrobench.report.style import COLOURS, GREY, INK, legend, panels, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, RED = COLOURS[:2]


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


def curves(figure: "Figure", samples: dict[str, Any]) -> None:
    best = next(iter(samples.values()))
    x = best.get("instants") or best["places"]
    grid = figure.subplots(
        1 + len(samples),
        len(best["curves"]),
        sharex=True,
        squeeze=False,
        height_ratios=[1.6] + [1] * len(samples),
    )
    for axes in grid[1:].flat[1:]:
        axes.sharey(grid[1, 0])
    for axes in grid[0, 1:]:
        axes.sharey(grid[0, 0])
    for axes in grid[:, 1:].flat:
        axes.tick_params(labelleft=False)
    for column, (name, curve) in zip(grid.T, best["curves"].items(), strict=True):
        column[0].set_title(short(name))
        handles = column[0].plot(x, curve["true"], color=INK, label="simulated")
        if "projected" in curve:
            column[0].plot(x, curve["projected"], color=BLUE, lw=1)
        handles += column[0].plot(x, curve["predicted"], "--", color=RED, label="predicted")
        column[-1].set_xlabel("share of the run" if "instants" in best else "index of the value")
        for axes, sample in zip(column[1:], samples.values(), strict=True):
            own = {key: np.array(values) for key, values in sample["curves"][name].items()}
            error, band = own["predicted"] - own["true"], Z95 * own.get("std", 0)
            missed = own.get("projected", np.nan) - own["true"]
            axes.axhline(0, color=INK, lw=0.8)
            others = [
                axes.fill_between(
                    x, error - band, error + band, color=RED, alpha=0.18, lw=0, label="95 % band"
                ),
                *axes.plot(x, missed, color=BLUE, lw=1, label="exact coefficients"),
            ]
            axes.plot(x, error, "--", color=RED)
    grid[0, 0].set_ylabel(best["unit"])
    for axes, method in zip(grid[1:, 0], samples, strict=True):
        axes.set_ylabel(f"error of\n{short(method, 17)}", fontsize=7.5)
    legend(figure, {}, handles + others)


def training(figure: "Figure", sample: dict[str, Any]) -> None:
    runs, instants = sample["training"], sample["instants"]
    real, normalised = figure.subplots(1, 2, sharey=True)
    histories = np.array(runs["histories"]).T
    real.plot(np.outer(instants, runs["durations"]), histories, lw=1)
    normalised.plot(instants, histories, lw=1)
    real.set(xlabel=f"time ({runs['unit']})" if runs["unit"] else "time", ylabel=sample["unit"])
    normalised.set_xlabel("share of the run")


def singular_values(figure: "Figure", sample: dict[str, Any]) -> None:
    both = figure.subplots(1, 2, sharey=True)
    for name, spectra in sample["singular_values"].items():
        for axes, values in zip(both, map(np.array, spectra), strict=True):
            values = values[values > 1e-6 * values[0]] / (values[0] or 1)
            axes.plot(np.arange(len(values)) + 1, values, "o-", label=short(name))
    for axes, title in zip(both, ("as they are", "less their mean"), strict=True):
        axes.set(title=title, xlabel="mode", yscale="log")
        axes.xaxis.get_major_locator().set_params(integer=True)
    both[1].legend()


def coefficients(figure: "Figure", found: dict[str, Any]) -> None:
    shared = {"sharex": True, "sharey": True}
    for axes, (method, pairs) in zip(
        panels(figure, len(found), 4, **shared), found.items(), strict=True
    ):
        axes.axline((0, 0), slope=1, color=GREY, lw=0.8)
        for (part, pair), colour, marker in zip(pairs.items(), (RED, BLUE), "so", strict=True):
            true, predicted = np.array(pair)[..., 0]
            score = f"{part} R² {r_squared(true, predicted):.3f}"
            axes.plot(true, predicted, marker, color=colour, ms=3.5, label=score)
        axes.set_title(short(method, 24))
        axes.legend(fontsize=7, loc="upper left", handletextpad=0, borderaxespad=0)
    figure.supxlabel("true", fontsize=9)
    figure.supylabel("predicted", fontsize=9)
