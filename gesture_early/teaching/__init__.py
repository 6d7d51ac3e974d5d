"""Lets a dictionary add gestures to a running model, and check the ones that it names."""
