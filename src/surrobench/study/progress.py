"""Progress and time left, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path

from surrobench.storage.journal import peek


def time_left(seconds: float | None) -> str:
    return "" if seconds is None else f", about {timedelta(seconds=round(seconds))} left"


@contextmanager
def showing(
    status: Callable[[], tuple[float, str]], total: int, every_seconds: float = 0.5
) -> Iterator[None]:
    """`status` gives what is done, and a line: a bar on a terminal, and in a log now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    row = bar.add_task("starting", total=total)
    stop, start = threading.Event(), time.monotonic()

    def follow() -> None:
        next_line = 5.0
        while not stop.wait(every_seconds):
            done, text = status()
            bar.update(row, completed=done, description=text)
            if bar.disable and (elapsed := time.monotonic() - start) > next_line:
                print(text, file=sys.stderr, flush=True)
                next_line = elapsed + max(10, elapsed / 10)

    thread = threading.Thread(target=follow, daemon=True)
    with bar:
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def watching(journals: Sequence[Path]) -> AbstractContextManager[None]:
    """Follow a study's journals as they grow."""
    waiting, start = list(journals), time.monotonic()

    def status() -> tuple[float, str]:
        shares = [peek(path)[0] for path in waiting]
        waiting[:] = [path for path, share in zip(waiting, shares, strict=True) if share < 1]
        done = len(journals) - (left := len(shares) - sum(shares))
        seconds = (time.monotonic() - start) * left / done if done else None
        return done, f"{len(journals) - len(waiting)}/{len(journals)} runs{time_left(seconds)}"

    return showing(status, len(journals), 0.5 + len(journals) / 1000)
