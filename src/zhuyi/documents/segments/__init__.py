"""What every format shares: its text as tokens, and those as the segments that are translated."""
