"""Release files, their outputs and the HTML report."""
