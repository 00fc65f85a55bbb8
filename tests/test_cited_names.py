"""Every function and test that the pages on the two papers name exists."""

import inspect
import re
from fnmatch import filter as matching
from functools import reduce
from pathlib import Path

import pytest

import reticent
from reticent import leakage, limits

TESTS = Path(__file__).parent
PAGES = [TESTS.parent / "docs" / name for name in ("papers.md", "certificates.md")]
MODULES = (reticent, limits, leakage)


def quoted(text):
    return re.findall(r"`([^`\n]+)`", text)


def function_cells(page):
    """The Function column of each table that has one."""
    column = None
    for line in page.read_text(encoding="utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if not line.startswith("|"):
            column = None
        elif "Function" in cells:
            column = cells.index("Function")
        elif column is not None:
            yield cells[column]


def find(dotted):
    for module in MODULES:
        found = reduce(lambda owner, name: getattr(owner, name, None), dotted.split("."), module)
        if found is not None:
            return found
    return None


def arguments(function):
    return set(inspect.signature(function).parameters)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_functions_exist(page):
    cells = list(function_cells(page))
    assert len(cells) > 10
    for cell in cells:
        function = reticent.proportion  # a bare argument belongs to the function named before it
        for text in quoted(cell):
            name = re.match(r"[\w.]+", text).group()
            if find(name) is None:
                assert name in arguments(function), text
                continue
            function = find(name)
            for keyword in re.findall(r"(\w+)=", text):
                assert keyword in arguments(function), text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_tests_exist(page):
    cited = [text for text in quoted(page.read_text(encoding="utf-8")) if "test_" in text]
    assert len(cited) > 10
    for text in cited:
        path, _, name = text.removeprefix("tests/").partition("::")
        if not path.endswith(".py"):  # only the leakage paper's tests go by a bare name
            path, name = "leakage/test_*.py", path
        source = "\n".join(file.read_text(encoding="utf-8") for file in TESTS.glob(path))
        defined = re.findall(r"^def (test_\w+)", source, re.MULTILINE)
        assert matching(defined, name or "test_*"), text
