"""Run the shipped studies into results/, and refresh the tables and figures of their pages.

    python reports/regenerate.py [NAME...]

A page, reports/NAME/README.md, picks what it shows. The text from `<!-- STUDY/TABLE -->`, or from
`<!-- STUDY/FIGURE as FILE.svg -->`, to `<!-- end -->` is replaced by that part of the study's own
report. `STUDY/medians` is from overview.py. A name with no study is from a script beside the page,
whose function `blocks` gets each study's results. The prose stays: read it against the new tables.
"""

import argparse
import re
import runpy
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from overview import medians

import surrobench as sb
from surrobench.analysis.gate.baseline import write_baseline
from surrobench.core.errors import InputError
from surrobench.report.build import chapters
from surrobench.report.render import render
from surrobench.report.section import Plot
from surrobench.report.table import Table

HERE = Path(__file__).resolve().parent
STUDIES = {  # a page: its study files under problems/
    "quick": "reversible-aerofoil/quick",
    "reversible-aerofoil": "reversible-aerofoil/ccd lhs direct ehvi accuracy networks",
    "two-parameter-airfoil": "two-parameter-airfoil/study",
    "induction-heating": "induction-heating/paper regressors benchmark hardening",
    "compressor": "compressor-map/map points",
    "compressor-cascade": "compressor-cascade/study longer",
    "metamodels": "metamodels/study course designs",
    "corrected-aerofoil": "corrected-aerofoil/study",
    "gradient-vs-population": "gradient-vs-population/study",
    "calibration": "calibration/study",
    "system-reliability": "system-reliability/study",
    "guide": "guide/one-30 one-120 one-1000 several-60 surrogate-in-loop fit",
}
SLOT = re.compile(r"<!-- (?!end )(.+?) -->\n.*?<!-- end -->", re.DOTALL)


def folders(name):
    """Each study file of a page, with its results folder."""
    problem, stems = STUDIES[name].split("/")
    files = [HERE.parent / "problems" / problem / f"{stem}.toml" for stem in stems.split()]
    return {file: Path("results", name, file.stem) for file in files}


def publish(name, studies):
    """Fill the slots of a page from `studies`, each study's `Results` by name."""
    folder = HERE / name
    scripts = [runpy.run_path(script)["blocks"] for script in sorted(folder.glob("*.py"))]

    @cache
    def blocks(study):
        if not study:
            return [block for script in scripts for block in script(studies)]
        return [block for some in chapters(studies[study]).values() for block in some]

    def find(key, kind):
        study, _, own = key.rpartition("/")
        if own == "medians":
            return medians(studies[study])
        return {block.name: block for block in blocks(study) if isinstance(block, kind)}[own]

    def fill(slot):
        key, _, picture = slot[1].partition(" as ")
        if picture:
            plot = find(key, Plot)
            (folder / picture).write_bytes(render(plot)[0])
            text = f"![{plot.title}]({picture})\n\n**{plot.title}.** {plot.caption}\n"
        else:
            text = replace(find(key, Table), meanings={}).to_markdown()  # the page explains them
        return f"<!-- {slot[1]} -->\n\n{text}\n<!-- end -->"

    page = folder / "README.md"
    page.write_text(SLOT.sub(fill, page.read_text(encoding="utf-8")), encoding="utf-8")


def freeze(results, path):
    try:
        write_baseline(results, path)
    except InputError as error:
        print(f"No {path.name}: {error}", file=sys.stderr)


def regenerate(name, jobs):
    if name == "gate":
        for study, baseline in (("study", "baseline"), ("accuracy", "accuracy.baseline")):
            out = Path("results", "gate", study)
            sb.run(HERE / "gate" / f"{study}.toml", out, jobs=jobs, report=False)
            sb.baseline(out, HERE / "gate" / f"{baseline}.json")
        return
    studies = {f.stem: sb.run(f, out, jobs=jobs, report=False) for f, out in folders(name).items()}
    publish(name, studies)
    for study, results in studies.items():
        freeze(results, HERE / name / f"{study}.baseline.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    known = f"{', '.join(STUDIES)} (by default, all of those), or gate"
    parser.add_argument("names", nargs="*", metavar="NAME", help=known)
    parser.add_argument("--jobs", type=int, help="processes; by default, all cores")
    given = parser.parse_args()
    if unknown := set(given.names) - {*STUDIES, "gate"}:
        parser.error(f"no report {min(unknown)!r}; choose from {known}")
    try:
        for name in given.names or STUDIES:
            regenerate(name, given.jobs)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
