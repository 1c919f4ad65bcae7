"""Text for the terminal and the report."""

import re


def one_line(text: str) -> str:
    """With a space for each control character, which could steer a terminal or end a row."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def duration(seconds: float) -> str:
    """Such as "about 3.5 hours"."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * size:
            return f"about {float(f'{seconds / size:.2g}'):,g} {unit}"
    return "about a second" if seconds >= 1 else "under a second"
