"""Frozen results, their JSON and their plots. Nothing here can reach data."""
