"""Joins and augments samples into batches of training streams."""
