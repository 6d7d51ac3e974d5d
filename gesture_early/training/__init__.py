"""Trains and calibrates a model from recordings."""
