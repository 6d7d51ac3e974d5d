"""Infrastructure that is independent of gestures: files, locks, processes and messages."""
