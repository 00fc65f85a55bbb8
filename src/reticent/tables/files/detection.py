"""Guesses at what a dialect leaves open, from the start and the end of a file."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable

from reticent.tables.cells import SPACES
from reticent.tables.files.findings import quoted
from reticent.tables.files.layout import is_number
from reticent.tables.files.source import Source
from reticent.tables.files.splitting import Splitter

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1b]")
_NULL_PADDING = re.compile('\0(?<![\0\n]\0)\0*+(?=[,;|"\t\r\n])')  # of fixed-width exports
_SEPARATORS = ("\t", ";", "|", ",")  # on a tie, the one least likely to stand inside a cell
_MOST_LINES = 200
_LONGEST_LINE = 2**16
_VOTES_PER_COLUMN = 50
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def detect_encoding(sample: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if sample.startswith(mark):
            return encoding
    even, odd = sample[0:2000:2], sample[1:2000:2]
    if 2 * odd.count(0) > len(odd) and 10 * even.count(0) < len(even):
        return "utf-16-le"
    if 2 * even.count(0) > len(even) and 10 * odd.count(0) < len(odd):
        return "utf-16-be"
    text = codecs.utf_8_decode(sample, "replace", False)[0]
    invalid = text.count("\ufffd") - sample.count("\ufffd".encode())
    accented = len(text) - len(text.encode("ascii", "ignore"))
    # Stray bytes in UTF-8 are read as Windows-1252 anyway, so any sound UTF-8 decides for it.
    return "windows-1252" if invalid and invalid >= 0.9 * accented else "utf-8"


def detect_line_end(text: str) -> str:
    lone_returns = text.count("\r") - text.count("\r\n") - text.count("\r\r\n")
    return "cr" if lone_returns > text.count("\n") else "lf"


def detect_text_format(source: Source, text: str) -> str:
    """Tell separated text from JSON Lines, and refuse whatever is neither."""
    if len(_CONTROL.findall(_NULL_PADDING.sub("", text))) > max(1, len(text) // 100):
        source.refuse("it is binary, not a table; give CSV, TSV, JSON Lines, xlsx or Parquet")
    start = re.sub(r"\A(?:(?:```|//|#).*\s*)+", "", text.lstrip(SPACES)).lstrip(SPACES)
    if re.match(r'\[\s*(\{\s*"|\[|\]\s*\Z)|\{\s*\n', start):
        source.refuse(
            "it is one JSON document; save it as JSON Lines, with one object on each line"
        )
    if re.match(r"<(\?xml|!doctype|html|table)", start, re.IGNORECASE):
        source.refuse("it is a web page or XML, not a table; export the table as CSV or xlsx")
    return "jsonl" if re.match(r'\{\s*["}]', start) else "csv"


def detect_separator(lines: list[str]) -> str:
    """The separator that gives most lines the same number of cells, or "" for one column."""
    lines = [line[:_LONGEST_LINE] for line in lines if line.strip(SPACES)][:_MOST_LINES]
    if lines and (hint := re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\s]*', lines[0], re.IGNORECASE)):
        return hint[1]
    scores = {separator: _agreement(lines, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=scores.__getitem__)
    # Decimal commas can make a comma look as regular as the true separator, or more so.
    rival = max(_SEPARATORS[:-1], key=scores.__getitem__)
    if best == "," and scores[rival] >= 0.6 * scores[","] > 0:
        cells = [cell for line in lines for cell in line.split(rival) if "," in cell]
        best = rival if 2 * sum(map(is_number, cells)) > len(cells) else best
    if _is_one_column_of_numbers(lines):
        return ""
    if scores[best] > 0.3 and (best != "," or not _is_list_of_phrases(lines)):
        return best
    spaced = [Splitter(" ").split(line)[0] for line in lines[1:]]
    with_numbers = sum(any(map(is_number, row)) for row in spaced)
    regular = _agreement(lines, " ") > 0.9 and len(spaced) > 0
    # The header may lack a name for row labels, but one name alone heads one column of phrases.
    named = len(Splitter(" ").split(lines[0])[0]) if regular else 0
    same_as_first = named > 1 and named >= len(spaced[-1]) - 1 > 0
    return " " if same_as_first and 2 * with_numbers > len(spaced) else ""


def _agreement(lines: list[str], separator: str) -> float:
    """The share of lines that have the commonest number of cells, if that is more than one."""
    splitter = Splitter(separator)
    splits = [splitter.split(line) for line in lines if separator in line]
    widths: Counter[int] = Counter()
    for cells, stray in splits:
        widths[len(cells)] += 1 if stray else 2
    del widths[1]
    # Short rows happen; that a line has the separator at all counts for half.
    return (max(widths.values(), default=0) + widths.total()) / (4 * max(len(lines), 1))


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Whether commas stand only inside numbers, as in `12,5` or `1,234`, under a plain name."""
    if not lines:
        return False
    numbers = [is_number(line) for line in lines]
    above = lines[: numbers.index(True)] if any(numbers) else lines
    if any(separator in line for line in above[-1:] for separator in _SEPARATORS):
        return False
    has_name = bool(above) or not all("," in line for line in lines)
    return has_name and sum(numbers) >= 0.8 * (len(lines) - len(above)) > 0


def _is_list_of_phrases(lines: list[str]) -> bool:
    """Whether the first line and many others lack a comma, so that commas are punctuation."""
    return "," not in lines[0] and 2 * sum("," in line for line in lines) <= len(lines) > 8


def detect_decimal(source: Source, columns: Iterable[Iterable[str]], separator: str | None) -> str:
    """The decimal mark that the cells call for. `1,234` and `1.234` alone do not settle it."""
    votes: Counter[str] = Counter()
    doubtful: dict[str, str] = {}
    beside_whole_numbers = False
    for column in columns:
        cells = list(dict.fromkeys(cell.strip(SPACES) for cell in column))
        enough = votes.total() + _VOTES_PER_COLUMN
        for cell in (cell for cell in cells if "." in cell or "," in cell):
            point, comma = is_number(cell, "."), is_number(cell, ",")
            if point and comma and "," in cell and cell[0] in "$£":
                votes["."] += 1
            elif point and comma:
                doubtful.setdefault("." if "." in cell else ",", cell)
            elif point or comma:
                votes["." if point else ","] += 1
            if votes.total() >= enough:
                break
        if "." in doubtful and any(map(_THOUSANDS_OR_DECIMALS.fullmatch, cells)):
            beside_whole_numbers |= any(len(cell) <= 3 and cell.isdigit() for cell in cells)
    if votes["."] != votes[","]:
        return votes.most_common(1)[0][0]
    # Where the comma separates cells, the point is the decimal mark nearly without exception.
    suspect = doubtful.get(",") or (
        doubtful.get(".") if separator == ";" or beside_whole_numbers else None
    )
    if suspect and separator != ",":
        source.refuse(
            f"the number {quoted(suspect)} may have decimals or thousands; give the decimal mark"
            " with --decimal . or --decimal , (decimal in [data.dialect])"
        )
    return "."
