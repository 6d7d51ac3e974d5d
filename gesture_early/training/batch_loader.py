"""Generates batches in parallel with the training updates.

A batch depends only on its request, so the model is the same for any number of workers.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gesture_early.training.batches.generator import Batch, StreamGenerator
from gesture_early.training.dataset import Dataset
from gesture_early.training.stream_config import StreamConfig
from gesture_early.utils.process_pool import choose_worker_count, start_process_pool

_MAX_PROCESSES = 3  # with more, the updates are the bottleneck
_PREFETCH_COUNT = 24

Sources = Mapping[str, tuple[Dataset, StreamConfig]]
_worker = threading.local()


class BatchRequest(NamedTuple):
    """A call of `StreamGenerator.<method>(*arguments, rng)`, where `rng` is seeded with `seed`."""

    source: str
    method: str
    arguments: tuple[Any, ...]
    seed: tuple[int, ...]


class BatchLoader:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def load_batches(self, requests: Iterable[BatchRequest]) -> Iterator[Batch]:
        """Returns the batches in request order. The first _PREFETCH_COUNT are submitted immediately."""
        futures = (self._executor.submit(_generate_batch, request) for request in requests)
        return _iter_results(deque(islice(futures, _PREFETCH_COUNT)), futures)


def _iter_results(pending: deque[Future[Batch]], remaining: Iterator[Future[Batch]]) -> Iterator[Batch]:
    while pending:
        pending.extend(islice(remaining, 1))
        yield pending.popleft().result()


@contextmanager
def start_batch_loader(sources: Sources, in_processes: bool) -> Iterator[BatchLoader]:
    """Yields a loader backed by worker processes, or else by one thread."""
    initializer = partial(_init_worker, sources)
    if in_processes and (worker_count := choose_worker_count(_MAX_PROCESSES)):
        with start_process_pool(worker_count, initializer) as pool:
            yield BatchLoader(pool)
        return
    executor = ThreadPoolExecutor(1, initializer=initializer)
    try:
        yield BatchLoader(executor)
    finally:
        executor.shutdown(cancel_futures=True)


def _init_worker(sources: Sources) -> None:
    _worker.get_generator = cache(lambda name: StreamGenerator(*sources[name]))


def _generate_batch(request: BatchRequest) -> Batch:
    method = getattr(_worker.get_generator(request.source), request.method)
    return method(*request.arguments, np.random.default_rng(request.seed))
