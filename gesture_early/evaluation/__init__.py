"""Metrics for early recognition, and the report built from them."""
