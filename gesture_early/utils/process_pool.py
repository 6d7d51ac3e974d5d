"""Pools of single-threaded worker processes that exit with their parent.

loky starts fresh interpreters without running `__main__`. `multiprocessing` would either fork a process that
may hold TensorFlow's threads, or require a `__main__` guard in users' scripts.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gesture_early.utils.watchdog import hold_parent_lock, start_watchdog

_SINGLE_THREAD_ENV = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


def choose_worker_count(max_count: int) -> int:
    """Returns how many workers, from 0 to `max_count`, can run beside this process."""
    if max_count < 1 or multiprocessing.current_process().daemon:  # a daemon may not have children
        return 0
    import loky

    return min(loky.cpu_count() - 1, max_count)


@contextmanager
def start_process_pool(worker_count: int, initializer: Callable[[], object] = int) -> Iterator[Executor]:
    """Starts workers that each call `initializer`. Kills them on exit, without waiting for their tasks."""
    import loky

    with hold_parent_lock() as lock_path, ExitStack() as stack:
        with _enable_safe_path():
            pool = loky.ProcessPoolExecutor(
                worker_count,
                initializer=_init_worker,
                initargs=(lock_path, initializer),
                env=_SINGLE_THREAD_ENV,
            )
            stack.callback(pool.shutdown, kill_workers=True)
            pool.submit(int)  # the first task starts the workers
        yield pool


@contextmanager
def _enable_safe_path() -> Iterator[None]:
    """Prevents new interpreters from importing a module such as random.py from the working directory."""
    with ExitStack() as stack:
        if not os.environ.get("PYTHONSAFEPATH"):
            os.environ["PYTHONSAFEPATH"] = "1"  # loky's `env` doesn't apply to its resource trackers
            stack.callback(os.environ.pop, "PYTHONSAFEPATH", None)
        yield


def _init_worker(lock_path: Path, initializer: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C
    start_watchdog(lock_path)
    initializer()
