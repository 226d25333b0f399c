"""Text that must come out unchanged: addresses, code, long numbers."""
