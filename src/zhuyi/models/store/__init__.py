"""The models on this machine and on the hub: finding, pulling and removing them."""
