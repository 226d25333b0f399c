"""`zhuyi serve`: LibreTranslate's and DeepL's APIs, a web page and the inspector. The HTTP API is public."""
