"""Two variables: what a surrogate believes of the whole box, at several stages of a run."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.errors import Unsuitable
from surrobench.report.chart import axis_of
from surrobench.report.digits import count
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.fronts import median_seed
from surrobench.report.sections.progress import optimised
from surrobench.report.style import short
from surrobench.results.optimisation.results import OptimisationResults
from surrobench.surrogates import SURROGATES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIDE = 40  # points along each side of a map
MOST = 200  # calls to fit to: more would hide the map, and be slow


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        problem = results.problems[name]
        if problem.space.dimension != 2 or any(v.unordered for v in problem.space.variables):
            continue
        models = dict(zip(runs["method"], runs["surrogate"], strict=True))
        method = next((m for m in ranked.medians if models[m]), str(ranked.leader))
        seed, calls = median_seed(ranked, method), results.evaluations
        calls = calls[(calls["problem"] == name) & (calls["method"] == method)]
        calls = calls[(calls["seed"] == seed) & problem.at_dearest(calls)].head(MOST)
        for held in problem.conditions.variables:
            calls = calls[np.isclose(calls[held.name], problem.constants[held.name])]
        if (calls["failure"] == "").sum() < 4:
            continue
        own = _entry(results.stored.manifest.study, models[method])
        yield chapter_of(name)
        yield Plot(
            f"maps-{name}",
            "The surrogate as a run goes on",
            f"The median run of {method} (seed {seed}), with "
            + (models[method] if own else "gp, which may not be that method's own model,")
            + " fitted afresh to its first calls. Above, the predicted "
            f"{problem.objectives[0].name}; below, its standard deviation, the root of the "
            "variance. Dots are the calls so far, and crosses those that failed."
            + " Only calls at the dearest level count here."
            * bool(problem.levels),
            partial(_draw, problem, own or "gp", calls),
            height=4.6,
            detail=True,
        )


def _entry(study: dict[str, Any], surrogate: str) -> Any:
    """The study's entry for a surrogate, if building it again runs none of the user's code."""
    entries = [each for each in study.get("surrogates", []) if isinstance(each, dict)]
    entry = next((e for e in entries if e.get("label", e.get("name")) == surrogate), {})
    options = {key: value for key, value in entry.items() if key != "label"} or {"name": surrogate}
    plain = all(
        isinstance(v, int | float) or (isinstance(v, str) and ":" not in v)
        for v in options.values()
    )
    path = SURROGATES.built_in.get(options["name"], ("peers.",))[0] if plain else "peers."
    return None if path.startswith("peers.") else options


def _draw(problem: Definition, entry: Any, calls: pd.DataFrame, figure: "Figure") -> None:
    from matplotlib.ticker import MaxNLocator

    from surrobench.strategies.model_based.response import fit_response, prepare

    space, objective = problem.space, problem.objectives[0]
    noisy, (across, up) = problem.noisy or problem.noise > 0, problem.space.variables
    X = space.features(space.encode({v.name: calls[v.name].to_numpy() for v in space.variables}))
    y, answered = calls[objective.name].to_numpy(), (calls["failure"] == "").to_numpy()
    u = np.linspace(0, 1, SIDE)
    box = space.features(np.stack(np.meshgrid(u, u), axis=-1).reshape(-1, 2))
    stages, maps = np.unique(np.ceil(len(y) * np.array([0.25, 0.5, 1])).astype(int)), {}
    sign = problem.signs[0]  # the strategy fitted the minimised objective
    for stage in stages:
        rows = np.flatnonzero(answered[:stage])
        with suppress(Unsuitable):
            if len(rows) > 1:
                model = fit_response(prepare(entry, noisy, 0), X[rows], sign * y[rows], noisy)
                mean, std = model.predict_with_std(box, noise=False)
                maps[stage] = np.reshape([sign * mean, std], (2, SIDE, SIDE))
    grid = figure.subplots(2, len(stages), squeeze=False, sharex=True, sharey=True)
    for j, (row, colours) in enumerate(zip(grid, ("viridis", "Oranges"), strict=True)):
        values = np.array([each[j] for each in maps.values()] or [0.0])
        levels = MaxNLocator(12).tick_values(0 if j else values.min(), np.quantile(values, 0.99))
        for axes, stage in zip(row, stages, strict=True):
            if stage in maps:
                filled = axes.contourf(
                    across.decode(u),
                    up.decode(u),
                    maps[stage][j],
                    levels,
                    cmap=colours,
                    extend="max",
                )
            made = calls.iloc[:stage]
            for ok, style in ((True, "wo"), (False, "rX")):
                x, z = made.loc[answered[:stage] == ok, [across.name, up.name]].to_numpy().T
                (dots,) = axes.plot(x, z, style, mec="k", mew=0.5, ms=3.5 if ok else 6)
                dots.set(clip_on=False, in_layout=False)  # many lie on the bounds
            axes.set(xscale=across.scale, yscale=up.scale)
            axes.grid(False)
            if j:
                axes.set_xlabel(textwrap.fill(axis_of(across).label, 40))
            else:
                axes.set_title(f"after {count(stage, 'call')}" + ": too few" * (stage not in maps))
        row[0].set_ylabel(textwrap.fill(axis_of(up).label, 40))
        if maps:
            figure.colorbar(
                filled,
                ax=row,
                label=("standard deviation" if j else short(objective.name)),
                pad=0.02,
            )
