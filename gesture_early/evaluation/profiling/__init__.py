"""Profiles a model file on the current machine. Does not import TensorFlow."""
