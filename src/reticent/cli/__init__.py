"""The `reticent` command."""
