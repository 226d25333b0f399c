"""What a run leaves in its folder: the model, its checkpoint, scores and a report."""
