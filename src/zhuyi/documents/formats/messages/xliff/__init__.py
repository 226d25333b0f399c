"""XLIFF, with the additions of Trados and memoQ. Start at document.py."""
