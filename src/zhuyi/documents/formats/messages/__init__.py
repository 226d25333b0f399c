"""A program's messages, and the files that localisers exchange."""
