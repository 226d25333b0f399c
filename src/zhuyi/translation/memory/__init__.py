"""Translations that a person has already made. Start at lookup.py.

Nothing here is imported until a memory is given.
"""
