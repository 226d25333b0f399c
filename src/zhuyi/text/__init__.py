"""Text without a model: encodings, languages, sentences, spans and subwords."""
