"""Synthetic ink: the built-in gestures, handwriting and random strokes."""
