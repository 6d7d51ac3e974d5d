"""Exports a trained network as a self-contained streaming model."""

from gesture_early_export.exporting import export_model

__all__ = ["export_model"]
