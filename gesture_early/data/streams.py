"""Joins gestures into streams as the paper does: unbroken, or lifted and re-centred."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesture_early.data.contacts import count_contacts, estimate_tap_size, is_tap
from gesture_early.data.pointer_events import MOVE, PHASE, POINTER, EventTable, T, to_events, to_strokes
from gesture_early.data.recording import DEFAULT_INTERVAL_MS, Gesture, Recording, Stroke
from gesture_early.errors import InputError
from gesture_early.utils.sequences import group_by

JOINS = ("both", "unbroken", "lifted")
_MIN_GESTURES, _MAX_GESTURES = 4, 8
_DEFAULT_GAPS_MS = (200.0, 300.0, 400.0, 500.0)


@dataclass(frozen=True, eq=False)
class Clip:
    """A sequence of pointer events that can be joined into a stream."""

    events: EventTable
    can_join_unbroken: bool
    """Whether it can join its neighbours without a pointer-up: one contact, and no tap at either end."""
    is_synthetic: bool = False
    """Whether its timestamps are synthetic, and so carry no information on drawing speed."""


def make_clip(strokes: Sequence[Stroke], tap_size: float = 0.0, is_synthetic: bool = False) -> Clip:
    """Converts `strokes` to events. `tap_size`, the box size of a tap, only decides `can_join_unbroken`."""
    events = to_events(strokes)
    if count_contacts(strokes) > 1:
        return Clip(events, False, is_synthetic)
    events[:, POINTER] = 0
    can_join_unbroken = not any(is_tap([stroke], tap_size) for stroke in (strokes[0], strokes[-1]))
    return Clip(events, can_join_unbroken, is_synthetic)


def compute_box_center(events: EventTable) -> complex:
    x, y = events[:, 0], events[:, 1]
    return complex(x.min() + x.max(), y.min() + y.max()) / 2


class StreamJoiner:
    """Builds one stream by appending clips."""

    def __init__(self) -> None:
        self.parts: list[EventTable] = []
        self._can_join_unbroken = False

    def append_clip(
        self, clip: Clip, unbroken: bool, pause_ms: float = DEFAULT_INTERVAL_MS, offset: complex = 0j
    ) -> None:
        """Appends `clip`, continuing from the last point if `unbroken` and both clips allow it.

        Otherwise it starts `pause_ms` after the pointer-up, centered at `offset` from the previous clip.
        """
        events = clip.events.copy()
        if self.parts:
            last = self.parts[-1]
            if unbroken and self._can_join_unbroken and clip.can_join_unbroken:
                self.parts[-1] = last[:-1]
                events[0, PHASE] = MOVE
                events[:, :2] += last[-1, :2] - events[0, :2]
                pause_ms = DEFAULT_INTERVAL_MS
            else:
                shift = compute_box_center(last) - compute_box_center(events) + offset
                events[:, :2] += shift.real, shift.imag
            events[:, T] += last[-1, T] + pause_ms - events[0, T]
        self.parts.append(events)
        self._can_join_unbroken = clip.can_join_unbroken


def measure_stroke_gaps(samples: Sequence[Recording]) -> list[float]:
    """Returns the durations in ms of the intervals inside samples during which no contact is down."""
    gaps_ms = []
    for sample in samples:
        last_up_ms = np.inf
        for index, stroke in enumerate(sorted(sample.strokes, key=lambda stroke: stroke[0, 2])):
            if stroke[0, 2] > last_up_ms:
                gaps_ms.append(float(stroke[0, 2] - last_up_ms))
            last_up_ms = max(last_up_ms, stroke[-1, 2]) if index else stroke[-1, 2]
    return gaps_ms


def make_streams(samples: Sequence[Recording], join: str, seed: int) -> list[Recording]:
    """Joins samples into labelled streams of 4 to 8 gestures by one writer, using each sample once.

    Gaps between gestures are sampled from the gaps between strokes, so they don't reveal the boundaries.
    """
    for sample in samples:
        if sample.label is None or not sample.strokes:
            raise InputError(f"{sample.source}: only samples with a label and ink can be joined into streams")
    rng = np.random.default_rng(seed)
    gaps_ms = measure_stroke_gaps(samples) or _DEFAULT_GAPS_MS
    tap_size = estimate_tap_size([sample.strokes for sample in samples])
    streams = []
    for writer, writer_samples in group_by(samples, lambda sample: sample.writer).items():
        order = rng.permutation(len(writer_samples)).tolist()
        while order:
            max_size = min(_MAX_GESTURES, len(order) - _MIN_GESTURES)  # leaves enough for another stream
            size = rng.integers(_MIN_GESTURES, max_size + 1) if len(order) > _MAX_GESTURES else len(order)
            selected = [writer_samples[order.pop()] for _ in range(size)]
            unbroken = join == "unbroken" or (join == "both" and rng.random() < 0.5)
            joiner = StreamJoiner()
            for sample in selected:
                pause_ms = gaps_ms[rng.integers(len(gaps_ms))]
                joiner.append_clip(make_clip(sample.strokes, tap_size), unbroken, pause_ms)
            gestures = tuple(
                Gesture(str(sample.label), float(part[0, T]), float(part[-1, T]))
                for sample, part in zip(selected, joiner.parts, strict=True)
            )
            streams.append(Recording(to_strokes(np.concatenate(joiner.parts)), None, writer, gestures))
    return streams
