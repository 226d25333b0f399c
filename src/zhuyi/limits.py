"""Bounds on what is read, set well above real use. docs/limits.md lists them."""
