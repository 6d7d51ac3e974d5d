"""Runs an exported model on a live stream. Never imports TensorFlow."""
