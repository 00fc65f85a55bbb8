"""Finding the column that a name means, in a frame or an engine's table as in a file."""

from collections.abc import Sequence

from reticent.core.errors import InvalidArgument, UnreadableData
from reticent.core.suggestions import suggest
from reticent.tables.files.table import places_named


def position_of(name: str, columns: Sequence[str]) -> int:
    """The column of that name, or else the one that differs only in letter case and spaces."""
    same = places_named(name, columns)
    if len(same) > 1:
        raise UnreadableData(f"the table has {len(same)} columns called {name!r}; rename one")
    if same:
        return same[0]
    raise InvalidArgument(f"the table has no column {name!r}; {suggest(name, columns)}")
