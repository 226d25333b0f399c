"""From the user's files to batches: loading, the vocabulary, and the stream of examples."""
