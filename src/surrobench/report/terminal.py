"""The verdict and the ranking as plain text."""

from surrobench.report.sections.ranking import section
from surrobench.report.table import Table
from surrobench.study.results import Results


def ranking(results: Results) -> str:
    tables = (block for block in section(results) if isinstance(block, Table))
    return "\n\n".join(f"{table.title}\n{table.to_text()}" for table in tables)
