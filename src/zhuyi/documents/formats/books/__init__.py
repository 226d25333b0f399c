"""Books and papers: EPUB and PDF."""
