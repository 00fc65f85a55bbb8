"""One file a mechanism: records in, private values out."""
