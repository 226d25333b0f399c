"""The weights of step 0."""
