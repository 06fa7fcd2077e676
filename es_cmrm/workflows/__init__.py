"""The Python API. Each command is one call into this package."""
