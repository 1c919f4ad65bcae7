"""The manual's examples run as written.

A block marked `file=NAME` is saved, and `sh` and `python` blocks are run, in the page's order.
Blocks marked `console` or `py` need more than a test machine has, or more time.
"""

import inspect
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import surrobench as sb

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    *ROOT.glob("*.md"),
    *(p for d in ("docs", "problems", "reports") for p in (ROOT / d).rglob("*.md")),
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page",
    sorted(p for p in ROOT.glob("docs/*.md") if re.search("```(sh|python)", p.read_text())),
    ids=name_of,
)
def test_examples_run(page, command, tmp_path):
    shutil.copytree(ROOT / "problems", tmp_path / "problems")
    names = {"__name__": "example"}
    for language, file, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                run_line(line, command)
    for name, value in names.items():
        if name.startswith("test_") and callable(value):
            value()


def run_line(line, command):
    words = shlex.split(line, comments=True)
    if words[:1] != ["surrobench"]:
        subprocess.run(line, shell=True, check=True)
        return
    end = words.index(">") if ">" in words else len(words)
    status, out, err = command(*words[1:end])
    assert status == 0, f"{line}\n{err}"
    for target in words[end + 1 :]:
        Path(target).write_text(out, encoding="utf-8")


def anchors_of(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_links_lead_somewhere():
    broken = [
        f"{name_of(page)}: {link}"
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)", page.read_text(encoding="utf-8"))
        if not leads_somewhere(page, link)
    ]
    assert not broken


@pytest.mark.parametrize("name", ["catalogue", "api", "glossary"])
def test_a_generated_page_is_current(name):
    page = runpy.run_path(str(ROOT / f"docs/{name}.py"))["page"]()
    assert (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") == page


@pytest.mark.parametrize("name", sb.__all__)
def test_a_docstring_has_every_parameter_and_what_is_returned(name):
    target = getattr(sb, name)
    text = inspect.getdoc(target)
    assert text
    if inspect.isclass(target) and issubclass(target, Exception):
        return
    signature = inspect.signature(target)
    told = re.findall(r"\w+", " ".join(re.findall(r"^(\S[^:\n]*) : ", text, re.MULTILINE)))
    assert set(signature.parameters) - {"keys"} <= set(told)
    if not inspect.isclass(target) and signature.return_annotation is not None:
        assert "\nReturns\n" in text
