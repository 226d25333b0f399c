"""Translations that a person has already made."""
