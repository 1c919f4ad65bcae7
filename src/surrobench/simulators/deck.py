"""Text in and text out: placeholders in an input deck, and numbers picked from a log."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from surrobench.core.errors import InputError
from surrobench.processes.program import CallFailed
from surrobench.tabular.grammar import EITHER, NUMBER, UNGROUPED, parse_number

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}:\n]+)(?::([^{}\n]*))?\}")  # ${x} is the shell's
# {number} matches what a diverged solver prints too, and numbers that it will refuse, such as 12,5.
# Otherwise the last match would be an earlier iteration's.
_DIVERGED = r"[-+]?(?i:nan\w*|inf\w*)|\*+"
_BEFORE_COMMA = r"\d+|[1-9]\d{0,2}(?:\.\d{3})+(?=,\d+(?![\d.]))"  # 1.5,2.5 can only be a list
_WITH_COMMA = rf"[-+−]?(?:{_BEFORE_COMMA})(?:,\d+)+(?:\.\d+)?(?:[EeDd][-+]?\d+)?"
_ANY_NUMBER = rf"{_WITH_COMMA}|{NUMBER['.'].pattern}"
_BEFORE_SEPARATOR = re.compile(r"\{number\}(?=(?:\\s[*?]| [*?])?(?:\\?,|\[,)|\\s(?![*?]))")
_GOES_ON = re.compile(r"\.?\d|[:/]\d|#|[EeDd][-+]?$|[EeDd][-+]|\s?[x×*]\s?10(?:\^|\*\*)", re.M)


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
    """The number in the one group of a pattern's last or first match in a file."""

    pattern: str
    file: str
    match: Literal["first", "last"] = "last"

    def __post_init__(self) -> None:
        if self.match not in ("first", "last"):
            raise InputError(f"match is 'first' or 'last', not {self.match!r}")
        try:
            groups = self._regex().groups
        except re.error as error:
            raise InputError(f"{self.pattern!r} is not a regular expression: {error.msg}") from None
        if groups != 1:
            raise InputError(f"{self.pattern!r} needs exactly one {{number}} or (group)")

    def _regex(self) -> re.Pattern[str]:
        pattern = _BEFORE_SEPARATOR.sub(lambda _: _group(UNGROUPED), self.pattern)
        return re.compile(pattern.replace("{number}", _group(_ANY_NUMBER)), re.MULTILINE)

    def read(self, name: str, folder: Path) -> float:
        if not (folder / self.file).is_file():
            raise CallFailed(f"no output: {self.file} was not written")
        text, found = (folder / self.file).read_text(encoding="utf-8", errors="replace"), None
        for each in self._regex().finditer(text):
            found = each
            if self.match == "first":
                break
        if found is None or found[1] is None:
            raise CallFailed(f"no output: nothing in {self.file} matches the pattern of {name}")
        try:
            return self._value(found)
        except ValueError as error:
            raise CallFailed(f"not a number: {name} = {error}") from None

    def _value(self, found: re.Match[str]) -> float:
        """The whole number that begins where the group does, never a prefix of it."""
        text, own_group = found.string, "{number}" not in self.pattern
        number = found[1].strip()
        start = found.start(1) + found[1].index(number)
        if not own_group or found.end(1) == found.end():
            # A group such as ([\d.E+-]+) stops at Fortran's D, and would drop the power of ten.
            separated = _BEFORE_SEPARATOR.search(self.pattern)
            whole = re.compile(UNGROUPED if separated else _ANY_NUMBER).match(text, start)
            number = max(number, whole[0] if whole else "", key=len)
            if _GOES_ON.match(text, start + len(number)):
                raise ValueError(repr(text[start : start + 40].partition("\n")[0]))
        if re.search(r"\d[, ]\d", number) and not (own_group and number == found[1].strip()):
            raise ValueError(
                f"{number!r:.60} could be one number or two; for one, match it with "
                r"([-+\d., E]+), and for two, write {number}, or {number}\s"
            )
        if "," in number and EITHER.fullmatch(number):
            raise ValueError(f"{number!r} could have a decimal mark or a thousands mark")
        for mark in ".," if "," in number else ".":
            if (value := parse_number(number, mark)) is not None:
                return float(value)
        if number.lstrip("+-").casefold() == "nan":
            return math.nan
        raise ValueError(f"{number!r:.60}")


def _group(number: str) -> str:
    return rf"[ \t]*({number}|{_DIVERGED})"
