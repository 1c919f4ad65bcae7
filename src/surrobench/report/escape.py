"""Keep users' text as text in LaTeX and Markdown."""

import re
import unicodedata

from surrobench.core.text import one_line

_SPECIAL = {c: rf"\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "`": "{`}",
    "[": "{[}", "]": "{]}", "*": "{*}",  # at the start of a row, these would belong to `\\`
    "–": "--", "—": "---", "’": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}",
    "ł": r"\l{}", "−": "$-$", "×": r"$\times$", "±": r"$\pm$", "·": r"$\cdot$", "∞": r"$\infty$",
    "≤": r"$\le$", "≥": r"$\ge$", "°": r"$^\circ$", "²": "$^2$", "³": "$^3$", "µ": r"$\mu$",
    "†": r"$^\dagger$", "…": r"\dots{}", "λ": r"$\lambda$", "Λ": r"$\Lambda$",
}  # fmt: skip
_GREEK = {
    letter: rf"$\{name if letter.islower() else name.title()}$"
    for letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower()]
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def latex(text: str) -> str:
    """ASCII that plain pdflatex sets. A letter that its fonts lack shows as its code point."""
    text = unicodedata.normalize("NFC", one_line(text))
    return "".join(map(_latex_character, re.sub(r"-(?=-)", "-\0", text)))


def _latex_character(character: str) -> str:
    if character == "\0":  # parts two hyphens, which would become a dash
        return "{}"
    if known := _SPECIAL.get(character) or _GREEK.get(character):
        return known
    if character.isascii():
        return character
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def markdown(text: str) -> str:
    plain = re.sub(r"([\\`*_\[\]|$~])", r"\\\1", one_line(text))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
