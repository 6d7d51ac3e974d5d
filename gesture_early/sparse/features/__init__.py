"""Feature extraction for finished ink."""
