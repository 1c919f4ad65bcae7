"""Check a study's simulators for edits and outages, around the calls that it pays for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surrobench.storage.calls import open_log
from surrobench.storage.folder import withdraw_manifest
from surrobench.study.case import Case


@contextmanager
def checked(
    cases: Sequence[Case], paying: Collection[str], folder: Path, quiet: bool
) -> Iterator[None]:
    """Check the simulators before the work, and those that it pays again after it."""
    kept = [(case, case.kept) for case in cases if case.kept]
    try:
        for case, calls in kept:
            calls.begin(case.problem(), case.label in paying, quiet)
        yield
        for case, calls in kept:
            if case.label in paying:
                calls.end(case.problem())
    except BaseException:
        if any(open_log(folder, calls.identity).revision != calls.revision for _, calls in kept):
            withdraw_manifest(folder)  # its runs have answers that no longer count
        raise
