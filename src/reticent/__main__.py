"""`python -m reticent`."""

from reticent.cli.main import run

run()
