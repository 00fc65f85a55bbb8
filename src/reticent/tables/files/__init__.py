"""One reader for tables as people save them, and a writer that is safe for spreadsheets."""
