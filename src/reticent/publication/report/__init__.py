"""The HTML report. It is made from a finished publication alone, so it cannot reach data."""
