"""Replays recordings in batches.

Operator call overhead dominates a step's time, so a batch of 64 streams costs only a few times more than one.
Steps don't depend on the model's outputs, so they are sampled first, then run as a batch, then decoded.
"""

import logging
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from gesture_early.data.pointer_events import IDLE
from gesture_early.data.recording import Recording
from gesture_early.evaluation.replay import RecognizerSpec, ReplayResult
from gesture_early.runtime import layout
from gesture_early.runtime.backends import detect_model_format, find_model, load_backend, read_model
from gesture_early.runtime.event_decoder import decode_sequence
from gesture_early.runtime.events import Event
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.replay import replay_recording
from gesture_early.runtime.session import Session

_MIN_RECORDINGS, _MIN_POINTS = 16, 10_000
"""Below either limit, sequential replay is faster than building the batched graph."""
_MAX_BATCH_RECORDINGS, _MAX_BATCH_STEPS = 512, 200_000
_VERIFIED_STEP_COUNT = 100

_logger = logging.getLogger(__name__)


def replay_all(spec: RecognizerSpec, recordings: Sequence[Recording]) -> Iterator[ReplayResult]:
    """Yields each recording's result in order, batching where that is supported and faster."""
    done_count = 0
    if _should_batch(spec, recordings):
        try:
            for replay_result in _replay_in_batches(spec, recordings):
                done_count += 1
                yield replay_result
        except Exception as error:  # onnx and onnxruntime share no base exception; replay sequentially
            _logger.debug("Batched replay failed, falling back to sequential replay: %s", error)
    yield from map(spec.run_replay, recordings[done_count:])


def count_points(recordings: Sequence[Recording]) -> int:
    return sum(len(stroke) for recording in recordings for stroke in recording.strokes)


def _should_batch(spec: RecognizerSpec, recordings: Sequence[Recording]) -> bool:
    return (
        len(recordings) >= _MIN_RECORDINGS
        and count_points(recordings) >= _MIN_POINTS
        and spec.manifest.traits.tracks_gestures
        and spec.options.keys() <= {"scale", "caution"}
        and detect_model_format(read_model(find_model(spec.model))) == "onnx"
        and find_spec("onnx_ir") is not None
    )


def _replay_in_batches(spec: RecognizerSpec, recordings: Sequence[Recording]) -> Iterator[ReplayResult]:
    """Raises AssertionError if a batch's last stream differs from the unbatched model's outputs."""
    from gesture_early.evaluation.batched_graph import BatchedGraph

    content = read_model(find_model(spec.model))
    graph, backend = BatchedGraph(content), load_backend(content, spec.model)
    collector = _StepCollector(spec.manifest, backend.step_size, spec.options.get("scale", 1.0))
    for batch in _iter_batches(map(collector.collect_steps, recordings)):
        outputs = graph.run([sampled.steps for sampled in batch])
        backend.clear()
        for step, output in zip(batch[-1].steps[:_VERIFIED_STEP_COUNT], outputs[-1], strict=False):
            np.testing.assert_allclose(output, backend.step(step), rtol=1e-3, atol=1e-3)
        yield from (_decode_outputs(spec.manifest, *pair) for pair in zip(batch, outputs, strict=True))


class _SampledSteps(NamedTuple):
    steps: np.ndarray
    times: list[float]
    frame_times: list[float]
    """`times` (ms, one per step) without the idle steps."""


def _iter_batches(sampled_recordings: Iterator[_SampledSteps]) -> Iterator[list[_SampledSteps]]:
    batch, step_count = [], 0
    for sampled in sampled_recordings:
        batch.append(sampled)
        step_count += len(sampled.steps)
        if len(batch) == _MAX_BATCH_RECORDINGS or step_count >= _MAX_BATCH_STEPS:
            yield batch
            batch, step_count = [], 0
    if batch:
        yield batch


def _decode_outputs(manifest: Manifest, sampled: _SampledSteps, outputs: np.ndarray) -> ReplayResult:
    """Decodes one recording's model outputs, (step_count, output_size), into events."""
    events = decode_sequence(manifest, outputs, sampled.times, sampled.steps[:, IDLE])
    last_label = manifest.labels[int(outputs[-1, layout.PROBABILITIES :].argmax())] if len(outputs) else None
    return ReplayResult(events, last_label, sampled.frame_times)


class _StepCollector:
    """Samples a recording's steps by feeding a Session and acting as its backend, with all-zero outputs."""

    state_size = 0

    def __init__(self, manifest: Manifest, step_size: int, scale: float) -> None:
        self.manifest, self.step_size, self.idle_ms = manifest, step_size, manifest.idle_ms
        self._zero_output = np.zeros(layout.PROBABILITIES, np.float32)
        self._session = Session(self, manifest, scale)
        self.reset = self._session.reset

    def collect_steps(self, recording: Recording) -> _SampledSteps:
        self._steps, self._initial_step_count = bytearray(), self._session.step_count
        self._times: list[float] = []
        self._frame_times: list[float] = []
        replay_recording(self, recording)
        steps = np.frombuffer(self._steps, np.float32).reshape(-1, self.step_size)
        return _SampledSteps(steps, self._times, self._frame_times)

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        self._input_time = t
        return self._session.feed(phase, x, y, t, pointer)

    def tick(self, t: float) -> list[Event]:
        self._input_time = t
        return self._session.tick(t)

    def step(self, step: np.ndarray) -> np.ndarray:
        self._steps += step.tobytes()
        self._times.append(self._input_time)
        if len(self._frame_times) < self._session.step_count - self._initial_step_count:
            self._frame_times.append(self._input_time)
        return self._zero_output

    def clear(self) -> None:
        """Does nothing: this backend is stateless."""
