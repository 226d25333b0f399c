"""OpenDocument files. Start at document.py."""
