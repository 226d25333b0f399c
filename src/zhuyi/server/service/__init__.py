"""What the server can do, in no client's terms. `Service` is all that a protocol needs."""
