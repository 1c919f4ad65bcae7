"""The one grammar of numbers, for the cells of a table and the text that a solver prints."""

import math
import re

# As C, Fortran and Microsoft's C (1.#INF, -1.#IND00) print them.
_NOT_FINITE = r"1[.]#(?:inf|ind|[qs]nan)\d*(?:e[-+]\d+)?|infinity|inf"
_EXPONENT = r"[edq][-+−]?\d+| [ed][-+]\d+"
_BARE_EXPONENT = r"[-+]\d{3}(?![\d.])"  # Fortran writes 1.0E-100 as 1.0-100


def _pattern(mark: str, other: str) -> str:
    """Numbers with the decimal mark `mark`. `other` groups thousands only where that is certain:
    before a decimal mark, or twice."""
    lead = r"[1-9]\d{0,2}"
    grouped = rf"{lead}(?:[{other}]\d{{3}})+(?=[{mark}])|{lead}(?:[{other}]\d{{3}}){{2,}}(?!\d)"
    whole = rf"{grouped}|{lead}(?:[ \u00a0\u2009\u202f'’]\d{{3}})+(?!\d)|\d+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    bare = rf"\d?[{mark}]\d+{_BARE_EXPONENT}"
    not_finite = _NOT_FINITE.replace(".", mark)
    return rf"[-+−]?(?i:{not_finite}|{bare}|(?:{digits})(?:{_EXPONENT})?)"


NUMBER = {".": re.compile(_pattern(".", ",")), ",": re.compile(_pattern(",", "."))}
UNGROUPED = (  # with a decimal point, and never a comma or a space among its digits
    rf"[-+−]?(?i:{_NOT_FINITE}|\d?\.\d+{_BARE_EXPONENT}|(?:\d+\.?\d*|\.\d+)(?:{_EXPONENT})?)"
)
EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: about one, or about a thousand?
_PLAIN = {
    mark: str.maketrans(
        dict.fromkeys(other + " \u00a0\u2009\u202f'’", "")
        | dict.fromkeys("dDqQ", "e")
        | {mark: ".", "−": "-"}
    )
    for mark, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    return bool(NUMBER["."].fullmatch(text) or NUMBER[","].fullmatch(text))


def parse_number(text: str, mark: str = ".") -> float | None:
    """The value of the whole of `text` with this decimal mark, or None. Integers stay exact."""
    if not NUMBER[mark].fullmatch(text):
        return None
    plain = text.translate(_PLAIN[mark])
    if "#" in plain:
        return float(plain.partition("1")[0] + "inf") if "inf" in plain.lower() else math.nan
    if len(plain) < 19 and plain.lstrip("+-").isdigit():
        return int(plain)
    if plain[-4:-3] in ("+", "-") and plain[-5:-4].isdigit():
        plain = f"{plain[:-4]}e{plain[-4:]}"
    return float(plain)
