"""A worker process: it reads pickled tasks from standard input, and answers each on its output."""

import faulthandler
import os
import pickle
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Any

import cloudpickle

from surrobench.core.errors import InputError
from surrobench.study.worker import perform_pickled

if TYPE_CHECKING:
    from psutil import Process

READY = b"surrobench is ready\n"  # whatever Python printed on starting comes before this


def serve() -> None:
    """Answer as `perform_pickled` does, or with the error that it raised. None ends the work."""
    faulthandler.enable()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the user's code must reach neither pipe
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a fork that kept it open would hide this worker's death
        os.register_at_fork(after_in_child=replies.close)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError), replies:
        replies.write(READY)
        replies.flush()
        while request := inbox.get():
            try:
                reply: str | BaseException = perform_pickled(*request)
            except BaseException as error:
                if not isinstance(error, InputError | KeyboardInterrupt):
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = error
            replies.write(cloudpickle.dumps(reply))
            replies.flush()


def _listen(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """The pipe closes however the command ends, and then this worker ends too."""
    try:
        with requests:
            while request := pickle.load(requests):
                inbox.put(request)
        inbox.put(None)
    except (EOFError, pickle.UnpicklingError):
        kill(descendants(os.getpid()))
        os._exit(1)


def descendants(pid: int) -> "list[Process]":
    import psutil

    with suppress(psutil.Error):
        return list(psutil.Process(pid).children(recursive=True))
    return []


def kill(processes: "list[Process]") -> None:
    import psutil

    for each in processes:
        with suppress(psutil.Error):
            each.kill()
