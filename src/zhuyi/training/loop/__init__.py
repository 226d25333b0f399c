"""Many updates: validating, saving, and stopping on time."""
