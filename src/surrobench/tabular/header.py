"""Tell a table's header, titles and units from its data."""

import re
from collections.abc import Iterator
from statistics import median_low, mode

from surrobench.core.errors import InputError
from surrobench.tabular.cells import SAMPLE, Row, components, words
from surrobench.tabular.grammar import is_number
from surrobench.tabular.numbers import is_word

_SYMBOL = (
    r"(?:[GMkcdmuµμn]?(?:m|g|s|N|Nm|Pa|W|Wh|J|Hz|V|A|K|T|[lL]|mol|bar|rad|Ω|[oO]hm)|[°º]?[CF]|°|%|1"
    r"|deg[CFK]?|rpm|min|sec|h|in|ft|lb[fm]?|[pk]si|atm|dB|t|[$€£]|-)(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"\[.*\]|\(.*\)|{_SYMBOL}(?:[/*·. ]\(?{_SYMBOL}\)?)*")


def blocks(rows: list[Row], spaced: bool) -> Iterator[tuple[list[str], list[Row]]]:
    """(names, rows of data) under each header. A log repeats its header when columns are added."""
    header = _header(rows, spaced)
    if header is None:
        data = [row for row in rows if not row.comment]
        start = next((i for i, row in enumerate(data) if any(map(_is_value, row.cells))), 0)
        yield [""] * mode([len(row.cells) for row in data[start:]] or [0]), data[start:]
        return
    known = set(filter(is_word, header.cells))
    written = next(row.cells for row in rows if row.line == header.line)
    found: list[tuple[list[str], list[Row]]] = [([], [])]
    for row in rows:
        if row.line == header.line or row.cells == written:
            found.append((header.cells, []))
        elif row.comment == header.comment and _repeats_names(row, known):
            found.append((row.cells, []))
        elif not row.comment:
            found[-1][1].append(row)
    lost = [row for row in found[0][1] if sum(map(is_number, row.cells)) > max(_filled(row) / 2, 1)]
    if len(lost) > 1:
        raise InputError(
            f"rows {lost[0].line} to {lost[-1].line} hold numbers above the header in row "
            f"{header.line}; give them the same header, or delete them"
        )
    for names, data in found[1:]:
        for _ in range(2):  # units, and a ruled line
            data = data[1:] if data and _holds_units(data[0], data[1:SAMPLE]) else data
        if data or names is header.cells:
            yield names, data


def _repeats_names(row: Row, known: set[str]) -> bool:
    shared = len(known.intersection(row.cells))
    enough = shared > 1 and 2 * shared > min(len(known), _filled(row))
    return enough and not any(map(is_number, row.cells))


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(components(cell))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _named(row: Row) -> int:
    """How many columns it would name. A saved frame leaves the corner above its index empty."""
    return _filled(row) + (not row.cells[0])


def _word_at(row: Row, j: int) -> bool:
    return j < len(row.cells) and is_word(row.cells[j])


def _header(rows: list[Row], spaced: bool) -> Row | None:
    """The row with the most names above the first row of plain data, unless it is a mere title.

    Failing that, it is the last comment with a name for each column.
    """
    data = [row for row in rows if not row.comment][:SAMPLE] or rows
    body = data[len(data) // 2 :]
    filled = median_low(map(_filled, body))
    numeric = {j for row in body for j, cell in enumerate(row.cells) if is_number(cell)}
    numeric = {j for j in numeric if 2 * sum(_word_at(row, j) for row in body) < len(body)}
    plain = (
        row
        for row in data
        if 2 * _filled(row) > filled
        and any(map(_is_value, row.cells))
        and not any(_word_at(row, j) for j in numeric)
    )
    first = next(plain, None)
    above = [row for row in rows if first is None or row.line < first.line][-10 * SAMPLE :]
    width = median_low(len(row.cells) for row in body)
    above = [
        _split_like_data(row, width, body) for row in above if not _is_data_with_stray_word(row)
    ]
    titled = [
        row
        for row in above
        if not row.comment and (_filled(row) == filled if spaced else 2 * _named(row) > filled)
    ]
    commented = [
        row
        for row in above
        if row.comment
        and _filled(row) in (filled, width)
        and not row.cells[0].endswith(":")
        and any(map(is_word, row.cells))
    ]
    if not (commented and all(map(_only_units, titled))):
        if titled:
            return max(titled, key=lambda row: len(set(filter(is_word, row.cells))))
    else:
        return max(commented, key=lambda row: (not _only_units(row), _all_words(row), row.line))
    if first and filled > 2:  # a frame saved without names has its columns' numbers for a header
        counts = [[str(start + j) for j in range(_filled(first))] for start in (0, 1)]
        whole = all(cell.lstrip("-").isdigit() for row in body for cell in row.cells if cell)
        if list(filter(None, first.cells)) in counts and not whole:
            return first
    return None


def _split_like_data(row: Row, width: int, body: list[Row]) -> Row:
    """A line of names split so as to have one for each column, if some usual way gives that."""
    if row.comment and not row.cells[0] and len(row.cells) == width:
        return row._replace(cells=["#", *row.cells[1:]])  # in "#,x,y", # names the row numbers
    text = row.text.strip()
    if not text or len(row.cells) == width:
        return row
    with_units = words(re.sub(r" +(?=[(\[])", "\0", text))  # keeps "x (m)" together
    ways = [
        re.split(r"\s*\t\s*", text),
        re.split(r"\s{2,}|\t", text),
        [each.replace("\0", " ") for each in with_units],
        words(text),
        *([re.split(r"\s*[,;]\s*", text)] if row.comment else []),
    ]
    counts = len({each.cells[0] for each in body if each.cells[0].isdigit()}) == len(body)
    if row.comment and counts and len(row.cells) == width - 1 > 1:
        ways.append(["#", *row.cells])
    fitting = (names for names in ways if len(names) == width and all(map(is_word, names)))
    return row._replace(cells=next(fitting, row.cells))


def _is_data_with_stray_word(row: Row) -> bool:
    """Whether it is data with one stray word. Numbers in a header, such as times, increase."""
    values = [float(cell) for cell in row.cells if re.fullmatch(r"-?\d+(\.\d*)?", cell)]
    return sum(map(is_word, row.cells)) == 1 and values != sorted(values)


def _all_words(row: Row) -> bool:
    return all(map(is_word, filter(None, row.cells)))


def _only_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, filter(None, row.cells)))


def _holds_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has text above numbers: known units, or else two texts and no number."""
    above = [
        cell
        for j, cell in enumerate(row.cells)
        if cell and any(j < len(each.cells) and _is_value(each.cells[j]) for each in below)
    ]
    if any(map(components, row.cells)):
        return False
    if any(map(is_word, above)) and _only_units(row):
        return True
    return len(above) > 1 and not any(map(is_number, row.cells))
