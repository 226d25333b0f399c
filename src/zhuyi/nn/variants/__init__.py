"""What can take the place of the paper's parts, and two other kinds of network."""
