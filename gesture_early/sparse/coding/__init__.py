"""Sparse coding: approximates a vector as a weighted sum of a few atoms."""
