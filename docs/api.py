"""Writes api.md from the docstrings: python docs/api.py"""

import inspect
import re
from pathlib import Path

import surrobench as sb
from surrobench.analysis.fit import Fit
from surrobench.analysis.sources import Sources
from surrobench.report.table import Table
from surrobench.results.design import DesignResults
from surrobench.results.optimisation.results import OptimisationResults

RELATED = [OptimisationResults, DesignResults, Fit, Table, Sources]
HEADING = re.compile(r"^(\w+)\n-{4,}\n", re.MULTILINE)
ITEM = re.compile(r"(\S[^:\n]*) : (.*)", re.DOTALL)


def page():
    links = ", ".join(f"[`{name}`](#{name.lower()})" for name in sorted(sb.__all__, key=str.lower))
    parts = [
        "# Python reference",
        "What `import surrobench as sb` offers. This page is generated from the docstrings by "
        "`docs/api.py`.",
        links,
    ]
    for name in sb.__all__:
        parts += entry("##", name, getattr(sb, name), f"sb.{name}")
    parts.append("## Classes that the functions return or describe")
    for each in RELATED:
        parts += entry("###", each.__name__, each)
    return "\n\n".join(parts) + "\n"


def entry(level, name, target, call=""):
    """A class is followed by those of its methods that list their parameters or result."""
    text = inspect.getdoc(target)
    yield f"{level} {name}"
    if call and (inspect.isroutine(target) or "\nParameters\n" in text):
        yield f"```py\n{call}({parameters(target)})\n```"
    opening, *sections = HEADING.split(text)
    yield opening.strip()
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{heading}**"
        yield f"```py\n{body.strip()}\n```" if heading == "Examples" else listed(body)
    for key, method in vars(target).items() if inspect.isclass(target) else ():
        if inspect.isfunction(method) and HEADING.search(inspect.getdoc(method) or ""):
            yield from entry(f"{level}#", f"{name}.{key}", method, f".{key}")


def parameters(target):
    """The signature without its types. A default that is no plain value is left to the text."""
    if target is sb.Study:
        return "**keys"
    plain = []
    for each in inspect.signature(target).parameters.values():
        shown = each.default is each.empty or "<" not in repr(each.default)
        plain.append(each.replace(annotation=each.empty, default=each.default if shown else ...))
    signature = inspect.Signature([each for each in plain if each.name != "self"])
    return str(signature)[1:-1].replace("Ellipsis", "...")


def listed(body):
    """Lines of the form `name : text` become a list."""
    paragraphs = []
    for paragraph in body.strip().split("\n\n"):
        if ITEM.match(paragraph):
            items = (ITEM.match(each).groups() for each in re.split(r"\n(?=\S)", paragraph))
            paragraph = "\n".join(f"- `{name}`: {' '.join(text.split())}" for name, text in items)
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs).replace("/<", "/&lt;")


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
