"""Other libraries' checkpoints as model folders. Each family has a file, and a row in families.py."""
