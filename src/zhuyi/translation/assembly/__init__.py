"""Putting translated pieces together: clauses into a sentence, sentences into a text, and its tags back."""
