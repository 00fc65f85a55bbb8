"""Hints for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of an error message: the valid names nearest to `name`, or else the first few."""
    names = list(valid)
    by_folded = {other.casefold(): other for other in names}
    near = [by_folded[match] for match in get_close_matches(name.casefold(), by_folded)]
    if near:
        return f"did you mean {' or '.join(map(repr, near))}?"
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return f"choose from {listed}{', ...' if len(names) > _MOST_LISTED else ''}"
