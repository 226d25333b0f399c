"""What to train: the vocabulary, the network and the recipe, from the data and the budget."""
