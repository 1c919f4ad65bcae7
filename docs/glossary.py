"""Writes glossary.md: python docs/glossary.py. The report's own words come from its source."""

from pathlib import Path

from surrobench.report.words import TERMS

MORE = {
    "acquisition function": "A score of how much a call at a design promises; a strategy maximises it",
    "audit": "A call that tests a surrogate's prediction; it is not charged, and the strategy never sees it",
    "box": "All the designs within the variables' bounds",
    "budget": "The calls that one run may make",
    "call": "One run of the simulator on one design; also an evaluation",
    "charged": "Counted against the budget",
    "check": "A call that repeats a kept design, to find noise, an edit or an outage; not charged",
    "constraint": "A limit on an output, which only a call can tell",
    "d": "The number of variables; a budget of `20d` is 20 calls for each",
    "dearest level": "The fidelity level that costs most, which is taken as the truth",
    "design": "A value for each variable. In a study's options, a design of experiments",
    "design of experiments": "A set of designs chosen beforehand, such as a Latin hypercube",
    "expected improvement": "The gain on the best value so far that a surrogate expects from a call",
    "fidelity level": "One of several forms of a simulator, such as a coarse and a fine mesh, each with its cost",
    "gate": "A check that results are no worse than stored ones, which it also calls a baseline",
    "Gaussian process": "A surrogate that gives a smooth fit and its own uncertainty; also kriging",
    "held out": "Kept from a surrogate while it is fitted, so as to test it",
    "ideal and nadir": "The best and the worst value of each objective along a front; they scale the hypervolume",
    "initial design": "The first calls of a run, chosen before any answer is known",
    "knee": "The design on a front beyond which a small gain in one objective costs much in another",
    "Latin hypercube": "Designs placed so that each variable's range is covered evenly",
    "match": "An objective that sums the squared differences between outputs and their targets",
    "method": "A strategy with its surrogate, such as `ehvi+gp`",
    "model-based": "Of a strategy: it fits a surrogate to its calls, and searches that for the next design",
    "noise": "Differences between answers to the same design",
    "objective": "An output to make as small or as large as possible",
    "operating condition": "A variable, such as a load, that is held at one value while designs are compared",
    "outage": "A time in which the simulator fails on every design, as when a licence server is down",
    "peer": "Another library's method that ours are compared with; also a rival",
    "penalty value": "A number, such as 1e30, that a solver answers in place of failing",
    "pilot": "A few true calls, to whose emulators a study's runs then go; such a study is a rehearsal",
    "problem": "Variables, objectives and constraints, with the simulator that computes them",
    "race": "A study that gives no more seeds to methods that are beaten",
    "round": "One batch of calls, chosen together",
    "rule": "A limit on the variables, known beforehand, which no call breaks",
    "run": "One method on one problem with one seed",
    "simulator": "The costly program or function that turns a design into outputs; also the solver",
    "strategy": "A way to choose the next designs to call the simulator on",
    "study": "Problems crossed with methods, each repeated over seeds",
    "surrogate": "A quick model of the simulator, fitted to its calls; also a metamodel",
    "trust region": "The part of the space round the best design in which a local model is believed",
    "variable": "Something that may be chosen: a number within bounds, or one of a list",
}  # fmt: skip


def page():
    lines = ["# Glossary", "", "The words of this manual and of the reports."]
    lines += ["[Metrics](metrics.md) has the formulas, and the"]
    lines += ["[catalogue](catalogue.md) the names of problems, strategies and surrogates.", ""]
    lines += ["| word | meaning |", "| --- | --- |"]
    words = sorted((TERMS | MORE).items(), key=lambda pair: pair[0].lower())
    return "\n".join([*lines, *(f"| {word} | {text} |" for word, text in words)]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
