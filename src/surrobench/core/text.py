"""Users' and solvers' text, made safe to show."""

import re


def one_line(text: str) -> str:
    """With a space for each control character, which could steer a terminal or end a row."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
