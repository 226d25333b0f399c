"""`zhuyi serve`: LibreTranslate's API, a web page and the inspector. What is public here is the HTTP API."""
