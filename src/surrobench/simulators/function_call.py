"""What a worker does for a user's function: load it once, then call it in folder after folder."""

import ctypes
import os
import time
import traceback
from collections.abc import Callable
from typing import Any

_function: Callable[..., Any]
_flush_c_streams: Callable[[None], object]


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


def load(loader: Callable[[], Callable[..., Any]]) -> str:
    """Returns "", or why the function cannot be loaded."""
    global _function, _flush_c_streams
    try:
        _function, _flush_c_streams = loader(), ctypes.CDLL(None).fflush
    except BaseException as error:
        return reason(error)
    return ""


def call(design: dict[str, Any], folder: str, log: str) -> tuple[Any, str, float]:
    """(the outputs as plain data, a failure or "", seconds). All that it prints goes to `log`."""
    os.chdir(folder)
    with open(log, "ab", buffering=0) as file:  # noqa: PTH123
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    start, failure = time.perf_counter(), ""
    try:
        answer = _function(**design)
        answer = answer._asdict() if hasattr(answer, "_asdict") else answer
        if hasattr(answer, "items"):
            answer = {str(name): plain(value) for name, value in answer.items()}
        else:
            answer = plain(answer)
    except BaseException as error:
        answer, failure = None, reason(error)
    _flush_c_streams(None)
    return answer, failure, time.perf_counter() - start
