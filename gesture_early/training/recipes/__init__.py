"""Training configuration of each preset."""
