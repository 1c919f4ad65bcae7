"""The process in which a user's function runs. A script, so that it imports no more than it must.

It is sent how to load the function, and then one (design, folder) after another. To each it
answers (the outputs as plain data, a failure or "", seconds).
"""

import ctypes
import os
import pickle
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any


def plain(value: Any) -> Any:
    """Numbers, text and lists, which the other side can read without the user's classes."""
    if getattr(getattr(value, "dtype", None), "kind", "") == "f" and hasattr(value, "tolist"):
        return value.tolist()
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or type(value) in (float, int, bool, str):
        return value
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    try:
        return float(value)
    except (TypeError, ValueError):
        return repr(value)[:200]


def reason(error: BaseException) -> str:
    traceback.print_exception(type(error), error, getattr(error.__traceback__, "tb_next", None))
    kind = type(error).__name__
    return str(error) or kind if kind == "CallFailed" else f"{kind}: {error}"


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    sys.path[:], load = connection.recv()
    try:
        function = pickle.loads(load)()
    except Exception as error:
        connection.send((None, reason(error)))
        return
    connection.send((None, ""))
    flush_c_streams = ctypes.CDLL(None).fflush
    while True:
        design, folder, log = connection.recv()
        os.chdir(folder)
        with open(log, "ab", buffering=0) as file:  # noqa: PTH123
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        start, answer, failure = time.perf_counter(), None, ""
        try:
            answer = function(**design)
            answer = answer._asdict() if hasattr(answer, "_asdict") else answer
            if hasattr(answer, "items"):
                answer = {str(name): plain(value) for name, value in answer.items()}
            else:
                answer = plain(answer)
        except (Exception, SystemExit) as error:
            answer, failure = None, reason(error)
        flush_c_streams(None)
        connection.send((answer, failure, time.perf_counter() - start))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the study has ended
        main()
