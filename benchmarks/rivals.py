"""Compare strategies with outside rivals, on problems that others chose.

    python benchmarks/rivals.py ei --sets bbob-2 noise       # on the tuning sets
    python benchmarks/rivals.py ei --sets all --report       # on the reporting sets
    python benchmarks/rivals.py cobyqa --sets bbob --runs 5  # add to a rival's curves
    python benchmarks/rivals.py --sets all                   # the rivals alone
    python benchmarks/rivals.py auto --sets own --against ei ehvi

A rival's curves are kept in benchmarks/curves/ until their file is deleted, and ours in results/
until our code changes. rivals_figures.py defines the figures, rivals_curves.py what is measured,
and rivals_sets.py the problems. It needs the extras `suites` and, to run rivals, `peers`.
"""

import argparse
import os
import re
import sys
import tomllib
from pathlib import Path

# One thread for everyone, set before any library is loaded.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import rivals_curves
import rivals_figures
from rivals_sets import RIVALS, ROWS, cases

from surrobench.core.errors import InputError
from surrobench.core.options import build
from surrobench.strategies import STRATEGIES

KEPT = Path(__file__).with_name("curves")
SETS = [name for names in ROWS.values() for name in names]


def arguments(argv):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "strategies", nargs="*", help='a name or "file.py:object", then options: "ei,design_size=9"'
    )
    add("--sets", nargs="+", required=True, choices=dict.fromkeys(["all", *ROWS, *SETS]))
    add("--report", action="store_true", help="use the reporting sets; never tune on them")
    add("--runs", type=int, choices=range(1, 6), help="of each problem; by default, as the rivals")
    add("--only", nargs="+", metavar="PROBLEM", help="such as f8 f10")
    add("--short", action="store_true", help="stop bbob at 20 calls a variable, not 50")
    add("--problems", action="store_true", help="also print each problem's figures")
    add("--against", nargs="+", default=[], metavar="STRATEGY", help="in place of the rivals")
    add("--out", type=Path, default=Path("results/benchmarks"), help="the folder for our curves")
    return parser.parse_args(argv)


def curve_file(folder, purpose, name, method):
    return folder / purpose / name / (re.sub(r"[^\w.=,-]", "_", method) + ".csv")


def curves_of(method, wanted, file, short):
    """The curves of one method on these cases, running those that are not kept."""
    name, *settings = method.split(",")
    curves, strategy = rivals_curves.read(file), None
    if name not in RIVALS:
        curves = {k: c for k, c in curves.items() if c.versions == rivals_curves.versions(name)}
    for case in wanted:
        key, budget = (case.problem, case.run), case.final if short else case.budget
        if key in curves and len(curves[key].loss) >= budget:
            continue
        if strategy is None:
            strategy = STRATEGIES.load(name)
            if isinstance(strategy, type):
                strategy = build(strategy, tomllib.loads("\n".join(settings)))
        if curve := rivals_curves.run(name, strategy, case, budget):
            curves[key] = curve
            rivals_curves.write(file, curves)
            if sys.stderr.isatty():
                print(f"{method}, {case.problem}: {curve.seconds:.2f} s", file=sys.stderr)
    return curves


def run_set(name, given):
    """The set's cases, and the curves of the rivals and of the named strategies on them."""
    purpose = "report" if given.report else "tune"
    chosen = [
        case
        for case in cases(name, purpose)
        if case.run <= (given.runs or 5) and (not given.only or case.problem in given.only)
    ]
    kept = [] if given.against else RIVALS
    found = {each: rivals_curves.read(curve_file(KEPT, purpose, name, each)) for each in kept}
    if not given.runs and any(found.values()):
        chosen = [c for c in chosen if any((c.problem, c.run) in each for each in found.values())]
    for method in (*given.against, *given.strategies):
        file = curve_file(KEPT if method in RIVALS else given.out, purpose, name, method)
        found[method] = curves_of(method, chosen, file, given.short)
    return chosen, {
        method: mine
        for method, curves in found.items()
        if (mine := {c: curves[key] for c in chosen if (key := (c.problem, c.run)) in curves})
    }


def main(argv=None):
    given = arguments(argv)
    names = [n for each in given.sets for n in (SETS if each == "all" else ROWS.get(each, [each]))]
    ours = [each for each in given.strategies if each not in RIVALS]
    ratios = {method: {} for method in ours}
    for name in dict.fromkeys(names):
        chosen, curves = run_set(name, given)
        print(f"## {name}, {'reporting' if given.report else 'tuning'} set\n")
        rivals = {method: each for method, each in curves.items() if method not in ours}
        rivals_figures.show_quality(chosen, curves)
        for method in (each for each in ours if each in curves):
            if name == "samo":
                ratios[method][name] = rivals_figures.against_samo_cobra(method, curves[method])
            elif rivals:
                figures = rivals_figures.against(method, curves[method], rivals, given.problems)
                ratios[method][name] = figures
    for method in ours:
        rivals_figures.show_rows(method, ratios[method])


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
