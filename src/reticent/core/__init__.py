"""Bounds, grids, privacy costs and errors."""
