"""Replays recordings in worker processes, one per core."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress

from gesture_early.data.recording import Recording
from gesture_early.evaluation.batched_replay import count_points, replay_all
from gesture_early.evaluation.replay import RecognizerSpec, ReplayResult
from gesture_early.utils.output_capture import capture_output
from gesture_early.utils.process_pool import choose_worker_count, start_process_pool

_MIN_POINTS_PER_WORKER = 20_000
"""Replaying this many points takes about as long as starting a worker."""


def replay_in_parallel(
    spec: RecognizerSpec, recordings: Sequence[Recording]
) -> Iterator[tuple[int, ReplayResult]]:
    """Yields (recording index, result) for each recording, in no particular order."""
    max_partitions = min(count_points(recordings) // _MIN_POINTS_PER_WORKER, len(recordings))
    stride = 1 + choose_worker_count(max_partitions - 1)
    model, futures = None if spec.model is None else os.fspath(spec.model), {}
    with ExitStack() as stack:
        if stride > 1:
            with suppress(OSError, BrokenExecutor):  # workers can't start, as on a system without semaphores
                pool = stack.enter_context(start_process_pool(stride - 1))
                for first in range(1, stride):
                    partition = recordings[first::stride]
                    futures[first] = pool.submit(_replay_in_worker, model, spec.options, partition)
        for first in range(stride):
            # This process replays partition 0, and any that failed, so that the caller gets the error.
            is_done = first in futures and not futures[first].exception()
            results = futures[first].result() if is_done else replay_all(spec, recordings[first::stride])
            yield from zip(range(first, len(recordings), stride), results, strict=True)


def _replay_in_worker(
    model: str | None, options: dict, recordings: Sequence[Recording]
) -> list[ReplayResult]:
    with capture_output():  # the parent prints the same warnings
        return list(replay_all(RecognizerSpec(model, **options), recordings))
