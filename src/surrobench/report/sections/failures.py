"""Simulator calls that failed, by reason."""

from collections.abc import Iterator

from surrobench.report.names import measure_of
from surrobench.report.section import Block, Text, chapter_of
from surrobench.report.sections.progress import optimised
from surrobench.report.table import Table
from surrobench.results.optimisation.results import OptimisationResults


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        if not runs["failures"].any():
            continue
        calls = results.evaluations
        failed = calls.loc[
            (calls["problem"] == name) & (calls["failure"] != ""), ["method", "failure"]
        ]
        # A reason is "kind: details", and its numbers differ from call to call.
        kinds = failed["failure"].str.split(":").str[0].str.replace(r"-?\d*\.\d+", "#", regex=True)
        groups = failed.groupby(["method", kinds.rename("reason")], sort=False)["failure"]
        frame = groups.agg(calls="size", example="first").reset_index()
        total = frame["method"].map(runs.groupby("method")["evaluations"].sum())
        frame.insert(3, "of its calls (%)", 100 * frame["calls"] / total)
        measure = f"median {measure_of(results, ranked.contest)}"
        frame.insert(1, measure, frame["method"].map(ranked.medians))
        frame["example"] = frame["example"].str.slice(0, 160)
        place = frame["method"].map({method: i for i, method in enumerate(ranked.medians)})
        frame = frame.assign(place=place).sort_values(["place", "calls"], ascending=[True, False])
        frame = frame.drop(columns="place")
        if frame["reason"].equals(frame["example"]):
            frame = frame.drop(columns="example")
        yield chapter_of(name)
        yield Table(
            f"failures-{name}",
            "Failed calls",
            "Over all seeds, beside the quality that the method still reached. A failed call "
            "costs as much as one that succeeds.",
            frame,
        )
        yield Text("Each failed call is in evaluations.csv.")
