"""What the numbers of a sentence mean, and whether its translation means the same. Start at comparison.py."""
