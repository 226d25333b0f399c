"""Workbooks and CSV files, and what all spreadsheets share: columns and formulas."""
