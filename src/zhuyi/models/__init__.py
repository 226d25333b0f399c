"""The model folder, and converters to and from it. Nothing here imports torch."""
