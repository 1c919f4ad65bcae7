"""Gather the sections, and write them into the results folder."""

import base64
import gzip
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from surrobench.analysis.standings import summary
from surrobench.report import interactive, words
from surrobench.report.chart import Chart
from surrobench.report.overview import MANY
from surrobench.report.section import (
    Block,
    Chapter,
    Download,
    Explorer,
    Plot,
    Section,
    Text,
    chapter_of,
)
from surrobench.report.style import looks
from surrobench.report.table import Table
from surrobench.results.base import Results
from surrobench.storage.files import REPORT_FILES, write_files
from surrobench.tabular.export import file_name, to_csv

# Those of each kind of study. Each is the function `section` of a module in sections/.
SECTIONS = {
    "optimisation": (
        "ranking", "seeds", "variables", "progress", "fronts", "explorer", "designs", "claims",
        "maps", "choices", "failures", "across",
    ),
    "accuracy": ("ranking", "seeds", "variables", "accuracy", "fields", "across"),
    "design": ("recommended", "explained", "variables"),
}  # fmt: skip
PARTS = ("tables/", "figures/")
FEW = 3  # problems that get every figure, where there are more than MANY
SLICE = 20_000  # rows


def chapters(results: Results) -> dict[str, list[Block]]:
    """The blocks under each title. Chapters stand in the order of their first mention."""
    found: dict[str, list[Block]] = {}
    for name in (*SECTIONS[results.stored.manifest.kind], "provenance"):
        section: Section = import_module(f"surrobench.report.sections.{name}").section
        for block in section(results):
            if isinstance(block, Chapter):
                current, problem = found.setdefault(block.title, []), block.problem
            elif isinstance(block, Table):
                current.append(words.explained(results, replace(block, problem=problem)))
            else:
                current.append(block)
    return {title: blocks for title, blocks in found.items() if blocks}


def tables(results: Results) -> dict[str, Table]:
    """Every table of the report: `tables(results)["ranking-branin"].to_latex()`.

    Parameters
    ----------
    results : What `run`, `optimise` or `load` returned.

    Returns
    -------
    A dict from each table's name to its `Table`.
    """
    blocks = (block for blocks in chapters(results).values() for block in blocks)
    return {block.name: block for block in blocks if isinstance(block, Table)}


def build_report(results: Results, folder: Path | None = None) -> Path:
    """Write the frames as CSV, tables/, figures/ and report.html, whose path is returned."""
    folder = folder or results.stored.folder
    frames = {"runs": results.runs, "summary": summary(results), "evaluations": results.evaluations}
    sheets = {f"{name}.csv": csv_slices(each) for name, each in frames.items() if len(each.columns)}
    everything: dict[str, Any] = {**sheets, **page_files(results)}
    write_files(folder, everything, outdated=(*PARTS, *REPORT_FILES))
    return folder / "report.html"


def writing(folder: Path) -> FileLock:
    """Held from reading results to writing their files, so that older ones never replace newer."""
    (folder / "locks").mkdir(exist_ok=True)
    return FileLock(folder / "locks" / "report")


def page_files(results: Results) -> dict[str, bytes]:
    """report.html, and the tables and figures that it also carries inside it."""
    files: dict[str, bytes] = {}
    found = _thinned(chapters(results))
    shown = {title: [_shown(block, files) for block in blocks] for title, blocks in found.items()}
    titles = {chapter_of(label).title: label for label in results.problems}
    templates = FileSystemLoader(Path(__file__).parent)
    environment = Environment(
        loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.globals["packed"] = lambda name: _packed(files[name])
    environment.globals["vega"] = interactive.vega
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template("page.html").render(
        name=results.stored.manifest.study["name"],
        chapters=shown,
        looks=looks(results),
        glossary=words.glossary(results, [block for blocks in found.values() for block in blocks]),
        methods=words.methods(results),
        names={title: words.names_in(results, titles.get(title, "")) for title in found},
    )
    return files | {"report.html": page.encode()}


def csv_slices(frame: pd.DataFrame) -> Iterator[bytes]:
    """A slice at a time: as one string, a large study's evaluations would double its memory."""
    yield (header := to_csv(frame.iloc[:0])).encode()
    for start in range(0, len(frame), SLICE):
        yield to_csv(frame.iloc[start : start + SLICE]).removeprefix(header).encode()


def _packed(content: bytes) -> str:
    """A file as the page carries it. It holds no date, so the same results give the same page."""
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def _thinned(found: dict[str, list[Block]]) -> dict[str, list[Block]]:
    """With many problems, all but the first few do without their figures of detail."""
    details = {
        title: extra
        for title, blocks in found.items()
        if (extra := [block for block in blocks if isinstance(block, Plot) and block.detail])
    }
    for title in list(details)[FEW:] if len(details) > MANY else ():
        left_out = "; ".join(plot.title for plot in details[title])
        found[title] = [block for block in found[title] if block not in details[title]]
        found[title].append(Text(f"Drawn only in a study of up to {MANY} problems: {left_out}."))
    return found


def _shown(block: Block, files: dict[str, bytes]) -> dict[str, Any]:
    """What the page needs of a block. Its files are added to `files`."""
    own: dict[str, bytes] = {}
    image, data = "", None
    if isinstance(block, Table):
        forms = {"csv": block.to_csv(), "md": block.to_markdown(), "tex": block.to_latex()}
        own = {f"tables/{file_name(block.name)}.{k}": text.encode() for k, text in forms.items()}
    elif isinstance(block, Download):
        own = {f"tables/{file_name(block.name)}.{block.suffix}": block.text.encode()}
    elif isinstance(block, Plot):
        from surrobench.report.render import render

        try:
            svg, pdf = render(block)
        except Exception as error:
            if not block.foreign:
                raise
            return _shown(Text(f"{block.title} could not be drawn: {error!r}", "note"), files)
        stem = f"figures/{file_name(block.name)}"
        own = {f"{stem}.svg": svg, f"{stem}.pdf": pdf}
        if isinstance(block.draw, Chart):
            data = interactive.chart_data(block.draw)
        else:
            image = base64.b64encode(svg).decode()
    elif isinstance(block, Explorer):
        data = interactive.explorer_data(block)
    files |= own
    kind = "Plot" if data else type(block).__name__
    return {"type": kind, "block": block, "files": list(own), "image": image, "data": data}
