"""Converts streams that have only a transcript to labelled streams."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from gesture_early.alignment import checks
from gesture_early.alignment.search import AlignmentSearch
from gesture_early.data.recording import Gesture, Recording, extract_gestures


def align_transcripts(
    recordings: Sequence[Recording], progress: Callable[[int, int], None], keep_unreliable: bool
) -> list[Recording]:
    """Replaces each `transcript` with `gestures`. Samples and labelled streams guide the search.

    Omits streams that match their transcripts poorly, unless `keep_unreliable`.
    Calls `progress(done, total)`. Raises InputError if a stream has too little ink for its transcript.
    """
    results = [replace(r, gestures=(), transcript=None) if r.transcript == () else r for r in recordings]
    indices = [index for index, recording in enumerate(recordings) if recording.transcript]
    if not indices:
        return results
    streams = [replace(recordings[i], source=recordings[i].source or f"recording {i + 1}") for i in indices]
    for stream in streams:
        checks.check_point_count(stream)
    labels = {label for stream in streams for label in stream.transcript or ()}
    samples = [s for r in recordings for s in (r, *extract_gestures(r)) if s.label in labels and s.strokes]
    search = AlignmentSearch(streams, samples, progress)
    with threadpool_limits(1):
        alignment = search.run()
    checks.check_path_lengths(search, alignment)
    reliability = checks.check_scores(streams, alignment.gesture_scores)
    for index, stream, bounds, reliable in zip(indices, streams, alignment.bounds, reliability, strict=True):
        if reliable or keep_unreliable:
            results[index] = _label_stream(stream, bounds)
    return [recording for recording in results if recording.transcript is None]


def _label_stream(stream: Recording, bounds: np.ndarray) -> Recording:
    """Converts the transcript to gestures. `bounds`: (gesture, 2), half-open intervals in ms."""
    times = checks.list_point_times(stream)
    starts, stops = np.searchsorted(times, bounds).T
    # Several frames can fall between two points, but each gesture needs at least one point.
    order = np.arange(len(starts))
    starts = order + np.minimum(np.maximum.accumulate(starts - order), len(times) - len(starts))
    stops = np.clip(stops, starts + 1, np.append(starts[1:], len(times)))
    start_times, end_times = times[starts].tolist(), times[stops - 1].tolist()
    gestures = map(Gesture, stream.transcript or (), start_times, end_times, strict=True)
    return replace(stream, gestures=tuple(gestures), transcript=None)
