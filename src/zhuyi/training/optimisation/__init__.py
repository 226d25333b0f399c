"""One update of the weights: the loss, its gradient, and the optimisers."""
