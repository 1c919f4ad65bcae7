"""A table, as CSV, Markdown, LaTeX and plain text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import pandas as pd

from surrobench.core.text import one_line
from surrobench.report import digits, escape
from surrobench.tabular.export import file_name, to_csv

MAX_ROWS = 48  # about a printed page; CSV has them all
LINE, WRAP = 80, 34  # characters across a LaTeX page, and across one of its columns


def _lines(heading: str) -> list[str]:
    return textwrap.wrap(heading, 12, break_long_words=False)


class Cell(NamedTuple):
    text: str
    standing: str = ""  # "best", "worst" or neither
    mark: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """A table of the report.

    Attributes
    ----------
    name, title, caption : `name` gives its file names and its LaTeX label.
    frame : The numbers in full, under the headings to show. Its index is not shown.
    better : "min" or "max" for each column whose best is bold and whose worst is italic.
    within : The columns in which rows must agree to be compared for that.
    marks : For a column, a sign to put after each of its cells.
    digits : Significant digits to typeset.
    alike : Columns that get the same digits, such as a value and its bounds.
    typeset : The rows to show, where CSV is to hold more.
    folded : The page shows only its title, until that is clicked.
    problem, meanings : Its problem, and what its words mean, so that an export stands alone.

    Methods
    -------
    to_csv(), to_markdown(), to_latex(), to_text() : The table as text in that form.
    """

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    better: Mapping[str, Literal["min", "max"]] = field(default_factory=dict)
    within: Sequence[str] = ()
    marks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    digits: int = 3
    alike: Sequence[str] = ()
    typeset: Sequence[int] | None = None
    folded: bool = False
    problem: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def headings(self) -> list[str]:
        return [str(heading) for heading in self.frame.columns]

    @cached_property
    def numeric(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.frame.dtypes]

    @cached_property
    def rows(self) -> list[tuple[Cell, ...]]:
        """The cells that are typeset."""
        columns, shown = [], list(self.typeset or range(len(self.frame)))[:MAX_ROWS]
        for heading, cells in self.frame.items():
            others = [self.frame[k].iloc[shown] for k in self.alike if heading in self.alike]
            texts = digits.column(pd.concat([cells.iloc[shown], *others]), self.digits)
            standings = self._standings(str(heading), cells)
            marks = self.marks.get(str(heading), [""] * len(cells))
            columns.append(
                [Cell(t, standings[i], marks[i]) for t, i in zip(texts, shown, strict=False)]
            )
        return list(zip(*columns, strict=True))

    @property
    def full_title(self) -> str:
        return (
            self.title
            if not self.problem or f" on {self.problem}" in self.title
            else f"{self.title}: {self.problem}"
        )

    @property
    def shortened(self) -> str:
        """Says so, if not all rows are typeset."""
        shown, rows = len(self.rows), len(self.frame)
        return f"{shown} of {rows:,} rows are shown." * (rows > shown)

    @property
    def full_caption(self) -> str:
        return f"{self.caption} {self.shortened}".strip()

    @property
    def note(self) -> str:
        """What its words mean, for a reader who has only this table."""
        return " ".join(f"{word}: {text.rstrip('.')}." for word, text in self.meanings.items())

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
        title, caption = map(escape.markdown, (self.full_title, self.full_caption))
        note = f"\n{escape.markdown(self.note)}\n" * bool(self.note)
        return f"{lines}\n**{title}.** {caption}\n{note}"

    def to_latex(self) -> str:
        """A `table` float that needs only the package booktabs. Its label is `tab:` and its name.

        Columns that would run off the page go on below, after the first column again.
        """
        widths = [
            min(
                max(map(len, [*_lines(heading), *(row[j].text for row in self.rows)]), default=0),
                WRAP,
            )
            for j, heading in enumerate(self.headings)
        ]
        lead = self.headings.index("method") if "method" in self.headings else 0
        parts: list[list[int]] = [[]]
        for j, width in enumerate(widths):
            if sum(widths[k] + 2 for k in parts[-1]) + width > LINE and j > lead:
                parts.append(list(range(lead + 1)))
            parts[-1].append(j)
        opening = "\\begin{table}[htbp]\n\\centering\\footnotesize\\tabcolsep=4pt\n"
        closing = "\n\\end{table}\n"
        caption = escape.latex(f"{self.full_title}. {self.full_caption}")
        fits = len(parts) * (len(self.rows) + 3) + len(self.note) // LINE <= MAX_ROWS
        between = "\n\\par\\medskip\n" if fits else f"{closing}{opening}(continued)\\par\n"
        body = between.join(self._tabular(part, widths) for part in parts)
        short, label = escape.latex(self.full_title), f"tab:{file_name(self.name)}"
        head = f"\\caption[{{{short}}}]{{{caption}}}\\label{{{label}}}\\medskip\n"
        note = f"\n\\par\\smallskip{{\\raggedright\\scriptsize {escape.latex(self.note)}\\par}}"
        return f"{opening}{head}{body}{note * bool(self.note)}{closing}"

    def _tabular(self, columns: list[int], widths: list[int]) -> str:
        def cell(each: Cell, j: int) -> str:
            text = escape.latex(each.text)
            if self.numeric[j]:
                text = re.sub(r"^-(?!-)", "$-$", text)
            font = {"best": r"\textbf{%s}", "worst": r"\textit{%s}", "": "%s"}[each.standing]
            return font % text + (rf"\rlap{{{escape.latex(each.mark)}}}" if each.mark else "")

        def heading(j: int) -> str:
            lines = list(map(escape.latex, _lines(self.headings[j])))
            stack = rf"\shortstack[{'r' if self.numeric[j] else 'l'}]{{%s}}"
            return stack % r"\strut\\[-3pt]".join(lines) if lines[1:] else "".join(lines)

        sides = (
            "r" if self.numeric[j] else "p{17em}" if widths[j] == WRAP else "l" for j in columns
        )
        rows = (" & ".join(cell(row[j], j) for j in columns) + r" \\" for row in self.rows)
        return "\n".join([
            rf"\begin{{tabular}}{{{''.join(sides)}}}",
            r"\toprule",
            " & ".join(map(heading, columns)) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ])  # fmt: skip

    def to_text(self) -> str:
        """Aligned columns for a terminal."""
        room = [int(heading in self.marks) for heading in self.headings]
        rows = [
            [cell.text + cell.mark.ljust(n) for cell, n in zip(row, room, strict=True)]
            for row in [tuple(map(Cell, self.headings)), *self.rows]
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join(
                text.rjust(width) if numeric else text.ljust(width)
                for text, width, numeric in zip(row, widths, self.numeric, strict=True)
            )
            for row in rows
        )
        return "\n".join(one_line(line).rstrip() for line in lines)
