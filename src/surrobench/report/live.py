"""Keep evaluations.csv and report.html current while `optimise` runs.

Neither may delay a call. Each rests between updates for several times as long as an update takes,
and the report is built in a process of low priority.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from surrobench.processes.waiting import STOP, Abandoned
from surrobench.processes.worker import Worker
from surrobench.report.build import PARTS, csv_slices, page_files, writing
from surrobench.results import design
from surrobench.storage.files import write_files
from surrobench.storage.folder import open_folder

REST = 9  # times as long as the last update took
FIRST_PAGE_SECONDS = 2.0  # a run that ends sooner needs only its final report


@contextmanager
def kept_current(folder: Path, page: bool = True) -> Iterator[Callable[[], None]]:
    """Yields what to call when the journal has grown."""
    stop, new_rows, new_page = threading.Event(), threading.Event(), threading.Event()

    def notify() -> None:
        new_rows.set()
        new_page.set()

    def write_rows() -> float:
        start = time.thread_time()
        with writing(folder):
            rows = csv_slices(design.evaluations(open_folder(folder)))
            write_files(folder, {"evaluations.csv": rows})
        return time.thread_time() - start

    @cache
    def worker() -> Worker:
        held.callback((started := Worker(own_session=False)).end)  # at once, and mid-page
        started.call(_lower_priority)
        return started

    def write_page() -> float:
        files, seconds = worker().call(_page_files, folder.resolve())
        with writing(folder):
            write_files(folder, files, outdated=PARTS)
        return float(seconds)

    with writing(folder):  # the last command's report is not this run's
        write_files(folder, {}, outdated=(*PARTS, "report.html", "runs.csv", "summary.csv"))
    write_rows()
    work = [(write_rows, new_rows, 0.0), (write_page, new_page, FIRST_PAGE_SECONDS)][: 1 + page]
    threads = [threading.Thread(target=_repeat, args=(*each, stop), daemon=True) for each in work]
    new_page.set()
    with ExitStack() as held:
        for thread in threads:
            thread.start()
        try:
            yield notify
        finally:
            stop.set()
            notify()
            for thread in threads:
                thread.join()
            write_rows()


def _repeat(
    update: Callable[[], float], needed: threading.Event, rest: float, stop: threading.Event
) -> None:
    """`update` returns its CPU time. If it fails, as on a file that is open, the run goes on."""
    STOP.set(stop)
    told = False
    with suppress(Abandoned):
        while not stop.wait(rest) and needed.wait() and not stop.is_set():
            needed.clear()
            try:
                rest = REST * update()
            except Exception as error:
                rest = max(rest, 1.0)
                if not told and not stop.is_set():
                    told = True
                    print(
                        f"The run goes on, but its files are not current: {error}", file=sys.stderr
                    )


def _lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


def _page_files(folder: Path) -> tuple[dict[str, bytes], float]:
    import surrobench.report.render  # noqa: F401  # so that importing is not timed

    start = time.process_time()
    with threadpool_limits(1):
        return page_files(design.read(open_folder(folder))), time.process_time() - start
