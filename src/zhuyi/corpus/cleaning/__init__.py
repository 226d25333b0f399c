"""Finding the pairs that would teach a model the wrong thing. Start at cleaner.py."""
