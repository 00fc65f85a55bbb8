"""Stored results, read back."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from reticent.core.errors import UnreadableData, WrongType
from reticent.results.result import Result


def load(source: str | PathLike[str] | Mapping[str, Any]) -> Any:
    """The result stored in a JSON file, a publication's folder, or a dict from `to_dict()`.

    Loading reads no private data and spends nothing.
    """
    if isinstance(source, Mapping):
        return Result.from_dict(source)
    if not isinstance(source, str | PathLike):
        raise WrongType(f"load takes a path or a dict, not {type(source).__name__}")
    path = Path(source)
    if path.is_dir():
        path /= "release.json"
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise UnreadableData(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UnreadableData(f"{path} is not JSON: {error}") from None
    return Result.from_dict(stored)
