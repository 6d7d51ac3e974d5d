import logging

import pytest

from gesture_early.data.readers import ReaderOptions, read_recordings


@pytest.fixture(autouse=True)
def enable_log_propagation(monkeypatch):
    """Re-enables log propagation, which the CLI disables if an earlier test ran it."""
    monkeypatch.setattr(logging.getLogger("gesture_early"), "propagate", True)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Returns a function that writes text or bytes to a named file and reads its recordings."""
    directory = tmp_path_factory.mktemp("files")

    def write_and_read(name, content, **options):
        path = directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recordings([path], ReaderOptions(**options))

    return write_and_read


@pytest.fixture(scope="session")
def to_tuples():
    """Returns a function that converts recordings to (label, writer, nested point lists)."""
    return lambda recordings: [
        (recording.label, recording.writer, [stroke.tolist() for stroke in recording.strokes])
        for recording in recordings
    ]
