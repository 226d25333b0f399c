"""Cleaned corpora on disk, ready to train on. Start at prepared.py."""
