"""Forced alignment of transcripts to ink. docs/transcripts.md explains the method."""
