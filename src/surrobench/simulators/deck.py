"""Text in and text out: placeholders in an input deck, and numbers picked from a log."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError
from surrobench.processes.program import CallFailed

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}:\n]+)(?::([^{}\n]*))?\}")  # ${x} is the shell's
_EXPONENT = r"(?:[EeDdQq][-+]?\d+|[-+]\d{3}(?![\d.]))"  # Fortran writes 1.0E-100 as 1.0-100
# It matches what a diverged solver prints too, or the last match would be an earlier iteration's.
_NUMBER = rf"[ \t]*([-+]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}?|(?i:nan|inf\w*))|\*+)"


def placeholders(text: str) -> set[str]:
    return {found[1] for found in _PLACEHOLDER.finditer(text)}


def fill(text: str, values: Mapping[str, Any]) -> str:
    """Replace each `{name}` or `{name:format}` of `values`, once. Other braces stay."""

    def replacement(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        value = values[found[1]]
        try:
            return format(str(value).lower() if isinstance(value, bool) else value, found[2] or "")
        except ValueError as error:
            raise InputError(f"cannot write {value!r} as {found[0]}: {error}") from None

    return _PLACEHOLDER.sub(replacement, text)


def refuse_misspelt(text: str, known: Collection[str]) -> None:
    for name in sorted(placeholders(text) - set(known)):
        if close := get_close_matches(name, known, n=1, cutoff=0.85):
            raise InputError(f"unknown placeholder {{{name}}}; did you mean {{{close[0]}}}?")


@dataclass(frozen=True)
class Pick:
    """The number in the one group of a pattern's last match in a file."""

    pattern: str
    file: str

    def __post_init__(self) -> None:
        try:
            groups = self._regex().groups
        except re.error as error:
            raise InputError(f"{self.pattern!r} is not a regular expression: {error.msg}") from None
        if groups != 1:
            raise InputError(f"{self.pattern!r} needs exactly one {{number}} or (group)")

    def _regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern.replace("{number}", _NUMBER), re.MULTILINE)

    def read(self, name: str, folder: Path) -> float:
        if not (folder / self.file).is_file():
            raise CallFailed(f"no output: {self.file} was not written")
        text, last = (folder / self.file).read_text(encoding="utf-8", errors="replace"), None
        for each in self._regex().finditer(text):
            last = each
        if last is None or last[1] is None:
            raise CallFailed(f"no output: nothing in {self.file} matches the pattern of {name}")
        # A group such as ([\d.E+-]+) stops at Fortran's D, and would drop the power of ten.
        rest = re.compile(r"[EeDdQq][-+]?\d+|(?<=[EeDdQq])[-+]\d+").match(text, last.end(1))
        number = (last[1] + (rest[0] if rest else "")).strip()
        try:
            return float(re.sub(r"(?<=[\d.])(?:[DdQq]|(?=[-+]\d{3}$))", "e", number))
        except ValueError:
            raise CallFailed(f"not a number: {name} = {number!r:.60}") from None
