"""LibreTranslate's API, with our additions: glossaries, warnings, word alignments and the inspector."""
