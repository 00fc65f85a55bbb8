"""Files, frames and engines, turned into columns that mechanisms can query."""
