"""What a reader needs to check the results, or to make them again."""

from collections.abc import Iterator

import pandas as pd

from surrobench.report.names import settings
from surrobench.report.section import Block, Chapter, Text
from surrobench.report.table import Table
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults


def section(results: Results) -> Iterator[Block]:
    manifest = results.stored.manifest
    yield Chapter("How these results were made")
    if command := manifest.command.strip():
        yield Text("To reproduce them:")
        yield Text(command, "code")
    else:
        yield Text("The study was run from Python; manifest.json records its entries.")
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    yield Text(f"Versions: {versions}. Every run is a row of runs.csv.")
    yield Table("problems", "Problems", "Seeds are those of any method.", _problems(results))
    if isinstance(results, OptimisationResults) and results.scales:
        yield Table(
            "scales",
            "Scales of the objectives",
            "Each is normalised to 0 at its ideal and 1 at its nadir, and hypervolume is measured "
            "up to the reference point. Scales or a front that are pooled from the runs change "
            "with the rivals.",
            _scales(results),
            digits=5,
        )


def _problems(results: Results) -> pd.DataFrame:
    rows = []
    for name, facts in results.stored.manifest.problems.items():
        runs, problem = results.runs[results.runs["problem"] == name], results.stored.problem(name)
        options = facts.options | problem.constants
        rows.append(
            {"problem": name, "variables": problem.space.dimension}
            | {"budget": facts.budget, "test size": facts.test_size}
            | {"seeds": _seeds(sorted(set(runs["seed"]))), "known optimum": problem.optimum}
            | {"calls spent on checks": facts.checks or None}
            | {"settings": settings(options) or None}
        )
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _seeds(seeds: list[int]) -> str:
    if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"{seeds[0]} to {seeds[-1]}"
    return ", ".join(map(str, seeds))


def _scales(results: OptimisationResults) -> pd.DataFrame:
    source = {True: "pooled", False: "own"}
    return pd.DataFrame(
        {"problem": name, "objective": each.name, "goal": each.goal}
        | {"ideal": scales.ideal[j], "nadir": scales.nadir[j]}
        | {"reference point": scales.reference_point[j]}
        | {"scales": source[scales.pooled_scales], "front": source[scales.pooled_front]}
        for name, scales in results.scales.items()
        for j, each in enumerate(results.stored.problem(name).objectives)
    )
