"""Model folders in other libraries' formats. Each format has a row in export.py."""
