"""Saves and loads the state needed to resume an interrupted training exactly."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gesture_early.training.dataset import Dataset
from gesture_early.utils.atomic_write import write_atomically


def hash_job(dataset: Dataset, *settings: object) -> str:
    """Returns a SHA-256 digest of the samples, the background and `settings`."""
    digest = hashlib.sha256(repr(settings).encode())
    for recording in (*dataset.samples, *dataset.background):
        digest.update(repr((recording.label, recording.writer, [len(s) for s in recording.strokes])).encode())
        for stroke in recording.strokes:
            digest.update(stroke.tobytes())
    return digest.hexdigest()


def save_checkpoint(path: Path, job_hash: str, arrays: Mapping[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, job_hash=np.array(job_hash), **arrays)
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path, job_hash: str) -> dict[str, np.ndarray] | None:
    """Returns the saved arrays, or None if `path` is missing, corrupt or has a different `job_hash`."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays) if arrays["job_hash"] == job_hash else None
    except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
        return None
