"""Sentence pairs: finding, reading, cleaning and batching them."""
