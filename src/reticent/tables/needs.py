"""Which columns a set of requests reads, and in which form."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from reticent.core.errors import InvalidArgument
from reticent.tables.table import Filter, Reading, Request, Unit

Form: TypeAlias = Literal["number", "flag", "key", "row"]
Need: TypeAlias = tuple[str, Form]

MOST_PEOPLE_IN_A_ROW = 2**32
"""A count column's cells are clamped to this, so that totals fit in 64 bits."""


def form_of(use: Reading | Filter) -> Form:
    """The form in which a reading or a filter takes its cell."""
    if isinstance(use, Filter):
        return "key" if use.comparison in ("in", "not in") else "number"
    return "key" if use.kind == "category" else use.kind


def needs_of(requests: Sequence[Request], unit: Unit) -> list[Need]:
    """Each column and form, once."""
    if unit.person is not None and unit.count_column is not None:
        raise InvalidArgument("a count column cannot go with a person column; give one of them")
    needs: list[tuple[str | None, Form]] = [(unit.person, "key"), (unit.count_column, "number")]
    for request in requests:
        needs.append((request.column, form_of(request.reading)))
        needs += [(name, "key") for name in request.by]
        needs += [(test.column, form_of(test)) for test in request.where]
    return [(name, form) for name, form in dict.fromkeys(needs) if name is not None]


def shared_filters(requests: Sequence[Request]) -> list[Filter]:
    """The filters that every request has. They come before the cap on a person's rows."""
    first = requests[0].where if requests else ()
    return [test for test in first if all(test in request.where for request in requests)]


def note_if_bits(name: str, declared: Iterable[str], notes: list[str]) -> None:
    """Tell the owner if a column of true and false is matched against the keys 0 and 1."""
    note = f"column {name!r} holds true and false, which the keys 1 and 0 do not match"
    if not {"0", "1"}.isdisjoint(declared) and note not in notes:
        notes.append(note)
