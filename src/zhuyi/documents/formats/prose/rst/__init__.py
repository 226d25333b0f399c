"""reStructuredText. Start at document.py."""
