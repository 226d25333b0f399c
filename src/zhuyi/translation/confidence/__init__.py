"""How far to trust a translation, and what it left out. Start at judge.py."""
