"""The `fast` preset: its features, network and commit rule."""
