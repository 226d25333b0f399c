"""Zhuyi: the Transformer of "Attention Is All You Need" as a complete translation tool."""

__version__ = "0.1.0"
