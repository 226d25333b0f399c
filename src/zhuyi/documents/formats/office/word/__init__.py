"""Word documents. Start at document.py."""
