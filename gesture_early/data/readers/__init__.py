"""Reads DATA arguments: files and directories in any supported format."""

from gesture_early.data.readers.discovery import read_recordings
from gesture_early.data.readers.source import ReaderOptions

__all__ = ["ReaderOptions", "read_recordings"]
