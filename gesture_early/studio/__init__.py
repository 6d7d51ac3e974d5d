"""A local web app to record gestures, and to train, preview and export a model."""
