"""File parsers that corpora and documents share."""
