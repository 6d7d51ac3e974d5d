"""Transcript alignment, with progress reporting."""

from collections.abc import Sequence

from gesture_early.api.reading import DataSource, read
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError, require_extra


def align(data: DataSource, *, progress: str | None = "bar") -> list[Recording]:
    """Returns the streams in `data`, with each `transcript` replaced by `gestures`.

    Samples in `data` guide the alignment, and are not returned. `progress` is as for `train`.
    """
    recordings = read(data)
    if all(recording.transcript is None for recording in recordings):
        raise InputError("the data holds no stream with a `transcript`, so there is nothing to align")
    aligned = resolve_transcripts(recordings, progress, keep_unreliable=True)
    return [recording for recording in aligned if recording.gestures is not None]


def resolve_transcripts(
    recordings: Sequence[Recording], progress: str | None, keep_unreliable: bool = False
) -> Sequence[Recording]:
    """Aligns each transcript. Drops streams that match theirs poorly, unless `keep_unreliable`."""
    if all(recording.transcript is None for recording in recordings):
        return recordings
    require_extra("train", "Aligning transcripts")
    from gesture_early.alignment.aligner import align_transcripts
    from gesture_early.utils.progress import track_progress

    with track_progress(progress, "Aligning") as report:
        return align_transcripts(recordings, report, keep_unreliable)
