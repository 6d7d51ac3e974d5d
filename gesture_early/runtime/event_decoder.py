"""Decodes a model's output rows into events."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gesture_early.runtime import layout
from gesture_early.runtime.events import Event, Outcome
from gesture_early.runtime.manifest import Manifest

_OUTCOMES: dict[int, Outcome] = {
    layout.CONFIRMED: "confirmed",
    layout.REVISED: "revised",
    layout.CANCELLED: "cancelled",
}
_MAX_HISTORY_STEPS = 512


class EventDecoder:
    """Decodes the outputs of one stream, step by step."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.step_times: deque[float] = deque(maxlen=_MAX_HISTORY_STEPS)
        """The input time of each recent step, in ms. The caller clears it after an idle step."""
        self.open_commit: Event | None = None

    def decode_step(self, output: np.ndarray, t: float) -> list[Event]:
        """Returns the events of one step's `output` row. `t` is the time of its input, in ms."""
        self.step_times.append(t)
        if output[layout.END_OUTCOME] or output[layout.COMMIT]:
            return self._decode_events(output[: layout.PROBABILITIES].tolist(), t)
        return []

    def get_step_time(self, age: float) -> float:
        """Returns the time in ms of the `age`-th last step, clamped to the history. 1 is the latest."""
        return self.step_times[-min(max(int(age + 0.5), 1), len(self.step_times))]

    def _decode_events(self, output: list[float], t: float) -> list[Event]:
        events, labels = [], self._manifest.labels
        if output[layout.END_OUTCOME] and (commit := self.open_commit) is not None:
            outcome = _OUTCOMES[round(output[layout.END_OUTCOME])]
            label = labels[round(output[layout.END_LABEL])] if outcome == "revised" else commit.label
            confidence = output[layout.END_CONFIDENCE]
            stop = None if self._manifest.traits.tracks_gestures else self.get_step_time(2)
            events.append(Event("end", label, confidence, t, commit.start, outcome, stop=stop))
            self.open_commit = None
        if output[layout.COMMIT]:
            label, confidence = labels[round(output[layout.LABEL])], output[layout.CONFIDENCE]
            start = self.get_step_time(output[layout.AGE])
            is_late = output[layout.COMMIT] == layout.LATE_COMMIT
            commit = Event("commit", label, confidence, t, start, late=is_late)
            events.append(commit)
            if output[layout.COMMIT] == layout.OPEN_COMMIT:
                self.open_commit = commit
            else:
                events.append(replace(commit, type="end", outcome="confirmed"))
        return events


def decode_sequence(
    manifest: Manifest, outputs: np.ndarray, times: Sequence[float], is_idle: np.ndarray
) -> list[Event]:
    """Returns the events of a stream's `outputs`, (time, output_size). The other arguments are (time,)."""
    decoder, events, next_index = EventDecoder(manifest), [], 0
    for index in np.flatnonzero(
        outputs[:, layout.END_OUTCOME] + outputs[:, layout.COMMIT] + is_idle
    ).tolist():
        decoder.step_times.extend(times[next_index:index])
        events += decoder.decode_step(outputs[index], times[index])
        if is_idle[index]:
            decoder.step_times.clear()
        next_index = index + 1
    return events
