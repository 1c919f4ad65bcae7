"""The verdict and the ranking as plain text."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from surrobench.analysis.standings import Standings, standings
from surrobench.core.text import one_line
from surrobench.report import overview, words
from surrobench.report.digits import number
from surrobench.report.overall import overall
from surrobench.report.section import Finding
from surrobench.report.sections.ranking import is_one_of_many, ranking_table
from surrobench.report.verdict import verdict, verdicts
from surrobench.results.accuracy import AccuracyResults
from surrobench.results.base import Results

COLUMNS = 100
KEY = "† significantly behind the leader"


def ranking(results: Results) -> str:
    """The verdict, the ranking, and what their words mean."""
    text = _verdicts(results)
    meanings = words.used_in(text, words.method_parts(results)) | words.terms_in(text)
    if results.stored.manifest.kind == "design":
        meanings |= words.used_in(text, words.names_in(results))
    key = [f"{word}: {meaning}" for word, meaning in meanings.items()]
    return f"{text}\n\n{_paragraph(Finding('Words', tuple(key)))}" if key else text


def _verdicts(results: Results) -> str:
    """For each contest, its verdict and then its table; a few lines, if its problem has many."""
    if results.stored.manifest.kind == "design":
        return _paragraph(verdicts(results)[0])
    if overview.has_many_problems(results):
        table = overview.table(results)
        lines = textwrap.indent(f"{table.to_text()}\n{table.shortened}".strip(), "  ")
        return "\n\n".join([*map(_paragraph, overview.findings(results)), lines])
    parts = list(map(_paragraph, overall(results)))
    if isinstance(results, AccuracyResults) and results.is_fit:
        return "\n\n".join([*parts, *_answers(results)])
    briefs = [_brief(results, each) for each in standings(results) if is_one_of_many(results, each)]
    for ranked in (each for each in standings(results) if not is_one_of_many(results, each)):
        parts.append(_paragraph(verdict(results, ranked)))
        if ranked.medians:
            table = ranking_table(results, ranked)
            key = f"\n{KEY}" * ("†" in table.marks[table.headings[2]])
            parts.append(textwrap.indent(table.to_text() + key, "  "))
    if briefs:
        parts.append("\n".join(map(_paragraph, _said_once(briefs))))
    return "\n\n".join(parts)


def _answers(results: AccuracyResults) -> Iterator[str]:
    from surrobench.report.answer import with_tables

    for finding, table in with_tables(results):
        yield _paragraph(finding)
        if table:
            yield textwrap.indent(table.to_text(), "  ")


def _said_once(findings: list[Finding]) -> Iterator[Finding]:
    """What holds for all of them comes last, and only there."""
    common = [s for s in findings[0].sentences[1:] if all(s in f.sentences for f in findings)]
    for each in findings:
        yield replace(each, sentences=tuple(s for s in each.sentences if s not in common))
    marked = any("†" in each.sentences[0] for each in findings)
    if common or marked:
        yield Finding("In each of these", (*common, *[KEY] * marked))


def _brief(results: Results, ranked: Standings) -> Finding:
    finding = verdict(results, ranked, brief=True)
    headline, *rest = finding.sentences
    rivals = [
        f"{method} {number(ranked.medians[method])}{'†' * (gap.shown > 0)}"
        for method, gap in ranked.gaps.items()
    ]
    others = [f"Then {', '.join(rivals)}."] if rivals else []
    return replace(finding, sentences=(" ".join([headline, *others]), *rest))


def _paragraph(finding: Finding) -> str:
    lines = [
        textwrap.fill(
            one_line(sentence), COLUMNS, initial_indent="  ", subsequent_indent="    ",
            break_on_hyphens=False, break_long_words=False,
        )
        for sentence in finding.sentences
    ]  # fmt: skip
    return "\n".join([one_line(finding.subject), *lines])
