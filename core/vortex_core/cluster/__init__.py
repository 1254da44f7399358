"""Core's side of the broker: it publishes batches for other machines, and stores their results."""
