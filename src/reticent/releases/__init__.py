"""The public statistics: check, charge, measure."""
