"""The paper's figures 7, 8 and 12, and the shapes of 9 and 11."""

from functools import partial

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.analysis.standings import standings
from surrobench.metrics.pareto import front_of
from surrobench.problems.aerofoil.geometry import FACTORS, outline
from surrobench.report.section import Plot
from surrobench.report.sections.designs import best_designs, picks
from surrobench.report.sections.fronts import median_seed, reference
from surrobench.report.style import COLOURS, GREY, INK, looks, panels

OBJECTIVES = ["efficiency", "stall_margin"]
BASE = pd.DataFrame([{each.name: (each.low + each.high) / 2 for each in FACTORS}])


def blocks(studies):
    ccd, direct = studies["ccd"], studies["direct"]
    base = "Dashed lines cross at the base section, the centre of the box."
    yield Plot(
        "first-generation", "The paper's figure 7",
        "The first generation of nsga2 (seed 0) and its front, at Re = 1,050,000.",
        partial(first_generation, direct),
    )  # fmt: skip
    yield Plot(
        "baseline-fronts", "The paper's figure 8",
        f"The first and the last front of the median run of nsga2. {base}",
        partial(by_case, direct, partial(baseline_fronts, direct)), height=5,
    )  # fmt: skip
    yield Plot(
        "final-fronts", "The paper's figure 12", f"The front of each method's median run. {base}",
        partial(by_case, direct, partial(final_fronts, studies)), height=5,
    )  # fmt: skip
    yield Plot(
        "shapes", "The shapes of figures 9 and 11",
        "Along the true front of each median run in case C, with efficiency and stall margin.",
        partial(shapes, ccd), height=3.8,
    )  # fmt: skip


def median_run(results, frame, case, method):
    ranked = next(each for each in standings(results) if each.contest.name == case)
    own = (frame["problem"] == case) & (frame["method"] == method)
    return frame[own & (frame["seed"] == median_seed(ranked, method))]


def staircase(axes, designs, **style):
    values = designs[OBJECTIVES].to_numpy()
    front = values[front_of(-values)]
    axes.plot(*front[np.argsort(front[:, 0])].T, drawstyle="steps-pre", lw=1.1, **style)


def first_generation(direct, figure):
    axes = figure.subplots()
    designs = direct.evaluations.query("method == 'nsga2' and seed == 0").head(40)[BASE.columns]
    for cls, colour in zip((0.1, 0.3, 0.5, 0.7, 0.9), COLOURS, strict=False):
        found = sb.problem("reversible-aerofoil", cls=cls).evaluate(designs)
        axes.plot(*found[OBJECTIVES].T.values, ".", color=colour, alpha=0.6)
        staircase(axes, found, color=colour, label=f"cls = {cls}")
    axes.set(xlabel="efficiency", ylabel="stall margin (deg)")
    figure.legend(loc="outside lower center", ncols=5)


def by_case(direct, draw, figure):
    for axes, (case, scales) in zip(panels(figure, 5), direct.scales.items(), strict=True):
        base = sb.problem("reversible-aerofoil", case=case).evaluate(BASE).iloc[0]
        axes.axvline(base["efficiency"], color=GREY, ls="--", lw=0.8)
        axes.axhline(base["stall_margin"], color=GREY, ls="--", lw=0.8)
        front = reference(scales)
        axes.plot(front.frame["x"], front.frame["y"], ".", color=INK, ms=1.6, label=front.name)
        draw(axes, case)
        axes.set_title(f"{case}: Re = {base['re']:,.0f}, cls = {base['cls']}")
    figure.supxlabel("efficiency", fontsize="medium")
    figure.supylabel("stall margin (deg)", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.85, 0.28))


def baseline_fronts(direct, axes, case):
    calls = median_run(direct, direct.evaluations, case, "nsga2")
    staircase(axes, calls.head(40), color=COLOURS[1], label="first generation")
    staircase(axes, calls, color=COLOURS[0], label="after 800 calls")


def final_fronts(studies, axes, case):
    colours = {method: look.colour for method, look in looks(studies["ccd"]).items()}
    drawn = [("direct", "nsga2", 800), ("ehvi", "ehvi", 200)]
    drawn += [("ccd", method, 673) for method in colours if method.startswith("ifr")]
    for study, method, calls in drawn:
        front = median_run(studies[study], studies[study].fronts, case, method)
        staircase(axes, front, color=colours.get(method, COLOURS[2]), label=f"{method}, {calls}")


def shapes(ccd, figure):
    problem = ccd.problems["C"]
    methods = ["nec+quadratic", "nec+ann-25", "ifr+quadratic", "ifr+ann-25"]
    for axes, method in zip(figure.subplots(len(methods), sharex=True), methods, strict=True):
        designs = picks(problem, best_designs(problem, median_run(ccd, ccd.fronts, "C", method)))
        for slot, design in enumerate(designs.sort_values("efficiency").to_dict("records")):
            x, y = outline({name: design[name] for name in BASE}).T
            axes.fill(x + 1.1 * slot, y, facecolor="#dfe6ee", edgecolor=INK, lw=0.8)
            values = f"{design['efficiency']:.1f}, {design['stall_margin']:.1f}°"
            axes.text(0.5 + 1.1 * slot, -0.1, values, ha="center", va="top", fontsize=8)
        axes.set(aspect="equal", ylim=(-0.2, 0.1), xlim=(-0.05, 5.45))
        axes.set_title(method, loc="left")
        axes.set_axis_off()
