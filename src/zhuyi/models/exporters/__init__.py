"""Model folders in other libraries' formats."""
