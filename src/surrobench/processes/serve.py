"""The main loop of a `Worker`'s process, and its messages. It imports no more than it must.

A request is a pickled (function, arguments), and a reply a pickled (result, error).
"""

import os
import pickle
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import cloudpickle

READY = b"surrobench is ready\n"  # whatever Python printed on starting comes before this


class NotPicklable(Exception):
    """The work cannot leave its process, or cannot be loaded in another. It was not begun."""


def pack(function: Callable[..., Any], *args: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps((function, args)))
    except Exception as error:
        raise NotPicklable(repr(error)) from None


def unpack(reply: bytes) -> Any:
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result


def _answer(request: bytes) -> bytes:
    try:
        function, args = pickle.loads(request)
    except Exception as error:
        return pickle.dumps((None, NotPicklable(repr(error))))
    try:
        return bytes(cloudpickle.dumps((function(*args), None)))
    except BaseException as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return bytes(cloudpickle.dumps((None, error)))


def serve(requests: IO[bytes]) -> None:
    """Answer on standard output until `requests` is closed."""
    replies, pid = os.fdopen(os.dup(1), "wb"), os.getpid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the user's code must reach neither pipe
    os.dup2(2, 1)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    with suppress(EOFError, BrokenPipeError), requests, replies:
        replies.write(READY)
        while True:
            reply = _answer(pickle.load(requests))
            if os.getpid() != pid:  # the work forked, and only one of the two may answer
                os._exit(0)
            pickle.dump(reply, replies)
            replies.flush()
