"""The verdict and the ranking as plain text."""

import textwrap

from surrobench.analysis.standings import standings
from surrobench.report.escape import one_line
from surrobench.report.section import Finding
from surrobench.report.sections.ranking import ranking_table
from surrobench.report.verdict import verdicts
from surrobench.study.results import Results

COLUMNS = 100


def ranking(results: Results) -> str:
    """For each contest, its verdict and then its table."""
    findings, judged = verdicts(results), standings(results)
    overall = len(findings) - len(judged)
    parts = list(map(_paragraph, findings[:overall]))
    for finding, ranked in zip(findings[overall:], judged, strict=True):
        parts.append(_paragraph(finding))
        if ranked.medians:
            table = ranking_table(results, ranked)
            key = "\n† significantly behind the leader" * ("†" in table.marks[table.headings[2]])
            parts.append(textwrap.indent(table.to_text() + key, "  "))
    return "\n\n".join(parts)


def _paragraph(finding: Finding) -> str:
    lines = [
        textwrap.fill(
            one_line(sentence), COLUMNS, initial_indent="  ", subsequent_indent="    ",
            break_on_hyphens=False, break_long_words=False,
        )
        for sentence in finding.sentences
    ]  # fmt: skip
    return "\n".join([one_line(finding.subject), *lines])
