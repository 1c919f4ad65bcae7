"""What the report's words mean: its methods, measures and statistics, and a problem's names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from surrobench.analysis.standings import once
from surrobench.core.definition import Definition
from surrobench.core.registry import Registry
from surrobench.report.section import Block
from surrobench.report.table import Table
from surrobench.results.base import Results
from surrobench.strategies import STRATEGIES
from surrobench.surrogates import SURROGATES

MEASURES = {
    "hypervolume": "The area or volume that a front covers, in scaled objectives; higher is better",
    "regret": "How far the best value found is from the known optimum; 0 is perfect",
    "IGD+": "The mean distance by which a front falls short of the reference front; 0 is perfect",
    "RMSE": "Root mean square error of the predictions, in the output's unit; 0 is perfect",
    "NRMSE": "RMSE over the standard deviation of the true values; 1 is no better than their mean",
    "R²": "The share of the output's variance that the predictions explain; 1 is perfect",
    "Pc": "Prediction capability, 1 − Σ(true − predicted)² / Σ true²; 1 is perfect",
    "ONVGR": "A method's share of the designs that no method's designs beat; higher is better",
}
TERMS = MEASURES | {
    "front": "The best trade-offs: designs that no other beats in every objective",
    "seed": "One repeat of a run, with its own random numbers; each method gets the same seeds",
    "fold": "A part of the rows, held out to test a surrogate that was fitted to the rest",
    "significantly": "By more than luck explains: equal methods get there at most 1 time in 20",
    "interval": "The range in which the true value lies, at the confidence stated",
    "p": "How often luck alone would give so large a gap; under 0.05 counts as significant",
    "A12": "The chance that a run of the first method beats a run of this one; 0.5 is even",
    "mean rank": "A method's place (1 is best), averaged",
    "baseline": "The method without a surrogate that savings of calls are measured against",
    "feasible": "Meeting every constraint",
    "emulator": "A surrogate that stands in for the simulator, so that runs cost nothing",
    "Holm's correction": "Makes each test stricter, so that many find no more by luck than one",
}  # fmt: skip
_NAME_COLUMNS = ("name", "variable", "input", "output", "objective")


@once
def method_parts(results: Results) -> dict[str, str]:
    """The built-in strategies and surrogates that the methods are made of, by their labels."""
    study, found = results.stored.manifest.study, {}
    for key, registry in (("strategies", STRATEGIES), ("surrogates", SURROGATES)):
        for label in dict.fromkeys(results.runs.get(registry.kind, ())):
            if text := _summary(label, study.get(key, ()), registry):
                found[label] = text
    return found


def _summary(label: str, entries: Any, registry: Registry) -> str:
    """That of the name behind a label. The user's own code has none, whatever it is called."""
    name = label.partition(" (")[0]  # options are added to a label in brackets
    for entry in entries:
        keys = entry if isinstance(entry, Mapping) else {"name": entry}
        source = keys.get("name", keys)
        own = source.get("python object") if isinstance(source, Mapping) else source
        if keys.get("label", str(own).rpartition(":")[2]) in (label, name):
            name = source if isinstance(source, str) else ""
            break
    return registry.built_in.get(name, ("", ""))[1]


@once
def methods(results: Results) -> dict[str, str]:
    """Each method that has a built-in part, in one line."""
    parts, found = method_parts(results), {}
    for run in results.runs.drop_duplicates("method").to_dict("records"):
        known = [label for key in ("strategy", "surrogate") if (label := run.get(key)) in parts]
        if known:
            found[run["method"]] = " ".join(f"{label}: {parts[label]}." for label in known)
    return found


def _problem(results: Results, label: str) -> Definition | None:
    """With no label, the only one."""
    first, *others = results.problems.values()
    return results.problems.get(label, None if others else first)


def names_in(results: Results, label: str = "") -> dict[str, str]:
    """The variables and outputs of a problem that have a description."""
    if not (problem := _problem(results, label)):
        return {}
    quantities: list[Any] = [*problem.variables, *problem.outputs]
    return {each.name: each.description for each in quantities if each.description}


def used_in(text: str, meanings: Mapping[str, str]) -> dict[str, str]:
    """Those that stand in the text as whole words, or as plurals."""
    return {
        word: meaning
        for word, meaning in meanings.items()
        if re.search(rf"(?<![\w-]){re.escape(word)}s?(?![\w-])", text, re.I * (len(word) > 3))
    }


def glossary(results: Results, blocks: Iterable[Block]) -> dict[str, str]:
    """The parts of the methods, the terms that these blocks use, and the names in a design."""
    texts = []
    for block in blocks:
        texts += [getattr(block, key, "") for key in ("text", "caption")]
        texts += [*getattr(block, "sentences", ()), *getattr(block, "headings", ())]
    names = names_in(results) if results.stored.manifest.kind == "design" else {}
    return method_parts(results) | terms_in(" ".join(texts)) | names


def terms_in(text: str) -> dict[str, str]:
    """The terms that the text uses, and those that their meanings use."""
    return used_in(" ".join([text, *used_in(text, MEASURES).values()]), TERMS)


def explained(results: Results, table: Table) -> Table:
    """The table with the meanings of the methods, measures and variables that it names."""
    frame, meanings = table.frame, used_in(" ".join(table.headings), MEASURES)
    if problem := _problem(results, table.problem):
        cells = {cell for k in _NAME_COLUMNS if k in table.headings for cell in frame[k]}
        if all(each.name in table.headings for each in problem.space.variables):
            cells |= set(table.headings)  # elsewhere, a column "p" or "rank" is not a variable
        meanings |= {k: text for k, text in names_in(results, table.problem).items() if k in cells}
    shown = {cell.text for row in table.rows for cell in row}
    runs = results.runs.drop_duplicates("method")
    labels = set(runs[runs["method"].isin(shown)].filter(["strategy", "surrogate"]).to_numpy().flat)
    parts = {label: text for label, text in method_parts(results).items() if label in labels}
    return replace(table, meanings=meanings | parts)
