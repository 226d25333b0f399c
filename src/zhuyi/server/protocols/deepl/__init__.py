"""DeepL's API: text, languages, usage, documents and glossaries. And DeepLX's simpler request."""
