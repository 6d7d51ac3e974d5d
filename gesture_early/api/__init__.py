"""The public functions, which the commands wrap."""
