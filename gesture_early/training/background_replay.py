"""Counts the false commits on real background, at every threshold."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain, islice

import numpy as np

from gesture_early.data.pointer_events import IDLE, to_events
from gesture_early.data.recording import Recording
from gesture_early.data.streams import Clip
from gesture_early.models.targets import IGNORED, TARGET_SIZE
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers import make_sampler
from gesture_early.training.batches.generator import Batch, fit_to_length
from gesture_early.training.negatives.synthetic import insert_idle_events
from gesture_early.training.threshold_sweep import ThresholdSweep
from gesture_early.training.validation_results import FalseCommits

_BATCH_SIZE = 8
_WINDOW_STEPS = 512  # over twice the largest receptive field


def replay_background(
    sweep: ThresholdSweep, recordings: Sequence[Recording], manifest: Manifest
) -> FalseCommits:
    """Returns the false commits in `recordings`. Each step is counted once."""
    steps = chain.from_iterable(_iter_steps(recording, manifest) for recording in recordings)
    batches = map(Batch.from_batches, batched(_iter_windows(steps), _BATCH_SIZE, strict=False))
    minutes = float(np.diff([recording.time_span for recording in recordings]).sum()) / 60_000
    return sweep.count_false_commits(batches)._replace(minutes=minutes)


def _iter_steps(recording: Recording, manifest: Manifest) -> Iterator[np.ndarray]:
    """The steps that a host produces, closed by an idle step, which clears the network's state."""
    sampler = make_sampler(manifest)
    events = insert_idle_events(Clip(to_events(recording.strokes), False), manifest.idle_ms).events
    for x, y, t, phase, pointer in [*events.tolist(), (0, 0, recording.time_span[1], IDLE, 0)]:
        yield from sampler.steps[: sampler.feed(int(phase), pointer, x, y, t)].copy()


def _iter_windows(steps: Iterator[np.ndarray]) -> Iterator[Batch]:
    """Windows that overlap by half. The overlap only restores the network's state, so it is IGNORED."""
    context: list[np.ndarray] = []
    while new_steps := list(islice(steps, _WINDOW_STEPS - len(context))):
        window = np.array(context + new_steps)
        targets = np.zeros((len(window), TARGET_SIZE), np.int32)
        targets[: len(context)] = IGNORED
        padded = fit_to_length(window, _WINDOW_STEPS, 0), fit_to_length(targets, _WINDOW_STEPS, IGNORED)
        yield Batch(*padded, *np.zeros((2, 1, _WINDOW_STEPS)))  # pool indices and times are unused
        context = list(window[-(_WINDOW_STEPS // 2) :])
