"""Markdown and MDX. Start at document.py."""
