"""A table, as CSV, Markdown, LaTeX and plain text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import pandas as pd

from surrobench.core.export import to_csv
from surrobench.report import digits, escape

MAX_ROWS = 48  # about a printed page; CSV has them all


class Cell(NamedTuple):
    text: str
    standing: str = ""  # "best", "worst" or neither
    mark: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` holds the numbers in full, under the headings to show; its index is not shown.

    In each column of `better` the best is bold and the worst italic, among rows that agree in
    the columns `within`. `marks` gives a column a sign to put after each of its cells.
    """

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    better: Mapping[str, Literal["min", "max"]] = field(default_factory=dict)
    within: Sequence[str] = ()
    marks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    digits: int = 3
    folded: bool = False  # the page shows only its title, until that is clicked

    @cached_property
    def headings(self) -> list[str]:
        return [str(heading) for heading in self.frame.columns]

    @cached_property
    def numeric(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.frame.dtypes]

    @cached_property
    def rows(self) -> list[tuple[Cell, ...]]:
        """The cells that are typeset."""
        columns = []
        for heading, cells in self.frame.items():
            texts = digits.column(cells.iloc[:MAX_ROWS], self.digits)
            marks = self.marks.get(str(heading), [""] * len(cells))
            columns.append(map(Cell, texts, self._standings(str(heading), cells), marks))
        return list(zip(*columns, strict=True))

    @property
    def full_caption(self) -> str:
        cut = f" The first {MAX_ROWS} of {len(self.frame):,} rows; the CSV file has all."
        return self.caption + (cut if len(self.frame) > MAX_ROWS else "")

    def _standings(self, heading: str, cells: pd.Series) -> list[str]:
        if heading not in self.better:
            return [""] * len(cells)
        loss = cells.astype(float) * (1 if self.better[heading] == "min" else -1)
        groups = loss.groupby([self.frame[key] for key in self.within] or (lambda _: 0))
        ends = zip(loss, groups.transform("min"), groups.transform("max"), strict=True)
        return [
            {best: "best", worst: "worst"}.get(value, "") if best < worst else ""
            for value, best, worst in ends
        ]

    def to_csv(self) -> str:
        return to_csv(self.frame)

    def to_markdown(self) -> str:
        def cell(each: Cell) -> str:
            stars = {"best": "**", "worst": "*", "": ""}[each.standing]
            return f"{stars}{escape.markdown(each.text)}{stars}{escape.markdown(each.mark)}"

        rows = [
            map(escape.markdown, self.headings),
            ["---:" if numeric else ":---" for numeric in self.numeric],
            *(map(cell, row) for row in self.rows),
        ]
        lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{lines}\n**{escape.markdown(self.title)}.** {escape.markdown(self.full_caption)}\n"

    def to_latex(self) -> str:
        """A `table` float that needs only the package booktabs."""

        def cell(each: Cell, numeric: bool) -> str:
            text = escape.latex(each.text)
            if numeric:
                text = re.sub(r"^-(?!-)", "$-$", text)
            font = {"best": r"\textbf{%s}", "worst": r"\textit{%s}", "": "%s"}[each.standing]
            return font % text + (rf"\rlap{{{escape.latex(each.mark)}}}" if each.mark else "")

        def heading(text: str, side: str) -> str:
            lines = map(escape.latex, textwrap.wrap(text, 12, break_long_words=False))
            return (
                rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
            )

        sides = ["r" if numeric else "l" for numeric in self.numeric]
        rows = [" & ".join(map(cell, row, self.numeric)) + r" \\" for row in self.rows]
        return "\n".join([
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape.latex(f'{self.title}. {self.full_caption}')}}}",
            rf"\begin{{tabular}}{{{''.join(sides)}}}",
            r"\toprule",
            " & ".join(map(heading, self.headings, sides)) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ])  # fmt: skip

    def to_text(self) -> str:
        """Aligned columns for a terminal."""
        rows = [self.headings, *([cell.text + cell.mark for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join(
                text.rjust(width) if numeric else text.ljust(width)
                for text, width, numeric in zip(row, widths, self.numeric, strict=True)
            )
            for row in rows
        )
        return "\n".join(escape.one_line(line).rstrip() for line in lines)
