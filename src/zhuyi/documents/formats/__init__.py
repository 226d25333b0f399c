"""The formats. Each has a file, and a row in table.py."""
