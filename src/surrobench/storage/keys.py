"""The key of a run: a hash of all that decides its numbers, which names its journal.

Besides what the study says, that is this whole package and the versions of its libraries. A key
that changes needlessly costs only CPU time, since paid calls are kept apart from runs.
"""

import platform
import re
from contextlib import suppress
from functools import cache

from surrobench.core.hashing import digest, package_digest

_FOR_TESTS = re.compile(r"extra == .test")


@cache
def versions() -> dict[str, str]:
    """Of Python, and of each installed library that this package or a method of its may use."""
    from importlib import metadata

    needed = [each for each in metadata.requires("surrobench") or () if not _FOR_TESTS.search(each)]
    found = {"python": platform.python_version()}
    for name in ["surrobench", *sorted({re.split(r"[^\w.-]", each)[0] for each in needed})]:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def key(*parts: object) -> str:
    """`parts` are plain values: names, options, seed, budget and hashes of the user's code."""
    return digest(package_digest(), versions(), parts)
