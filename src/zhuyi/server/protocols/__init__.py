"""The APIs that clients speak. Each is one router over the same service, and `app.py` lists them."""
