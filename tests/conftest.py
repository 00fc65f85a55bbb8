"""Settings and fixtures for every test."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from reticent.cli.main import main

os.environ["MPLBACKEND"] = "agg"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests run side by side
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parent.parent / "examples"


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).resolve().parent / "fixtures"


@pytest.fixture
def cli():
    """Run the command in this process; the result has exit_code, stdout and stderr."""

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return run
