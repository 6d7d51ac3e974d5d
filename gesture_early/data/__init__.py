"""Recordings: types, file formats, splits, streams and synthesis."""
