"""Progress and time left, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from surrobench.storage.journal import peek


@contextmanager
def watching(journals: Sequence[Path]) -> Iterator[None]:
    """Follow the journals as they grow: a bar on a terminal, and in a log a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    row = bar.add_task("starting", total=len(journals))
    stop, start = threading.Event(), time.monotonic()
    waiting = list(journals)

    def follow() -> None:
        next_line = 5.0
        while not stop.wait(0.5 + len(waiting) / 1000):
            shares = [peek(path)[0] for path in waiting]
            waiting[:] = [path for path, share in zip(waiting, shares, strict=True) if share < 1]
            left, elapsed = len(shares) - sum(shares), time.monotonic() - start
            done = len(journals) - left
            text = f"{len(journals) - len(waiting)}/{len(journals)} runs"
            if done:
                text += f", about {timedelta(seconds=round(elapsed * left / done))} left"
            bar.update(row, completed=done, description=text)
            if bar.disable and elapsed > next_line:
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
