"""Writes catalogue.md from the registries: python docs/catalogue.py"""

from pathlib import Path

from surrobench.cli.catalogue import REGISTRIES


def page():
    lines = ["# Catalogue", "", "`surrobench show NAME` gives the options of each. This page is"]
    lines += ["generated from the registries by `docs/catalogue.py`."]
    for kind, registry in REGISTRIES.items():
        lines += ["", f"## {kind.capitalize()}", "", "| name | what it is |", "| --- | --- |"]
        lines += [f"| `{name}` | {text} |" for name, (_, text) in registry.built_in.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
