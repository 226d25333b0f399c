"""Glossaries, and making a model use their terms."""
