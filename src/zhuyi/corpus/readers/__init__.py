"""From a file of any kind to pairs. Start at reading.py."""
