"""Makes a child process exit with its parent. To run a module so: python -m THIS_MODULE PATH MODULE ARGS...

The parent holds a lock on PATH, which the OS releases however the parent exits. On Windows, `os.getppid`
never changes, and a blocking read on standard input hangs the import of numpy (numpy issue 24290).
"""

import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gesture_early.utils.locks import lock_file


@contextmanager
def hold_parent_lock() -> Iterator[Path]:
    """Yields a locked path, for child processes to pass to `start_watchdog`."""
    lock_path = Path(tempfile.gettempdir(), uuid.uuid4().hex)
    with lock_file(lock_path):
        yield lock_path


def start_watchdog(lock_path: Path) -> None:
    """Terminates this process tree once the parent's lock on `lock_path` is released."""
    threading.Thread(target=_exit_with_parent, args=[lock_path], daemon=True).start()


def terminate_process_tree(pid: int) -> None:
    """Terminates the session leader `pid` and its descendants, such as workers and compilers."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # already exited, or not a session leader
            os.killpg(pid, signal.SIGTERM)


def _exit_with_parent(lock_path: Path) -> None:
    with lock_file(lock_path, poll_seconds=0.5) as is_locked:
        if not is_locked:  # without locks, the parent's state is unknown
            return
    terminate_process_tree(os.getpid())
    os._exit(1)


if __name__ == "__main__":
    _, parent_lock_path, *sys.argv = sys.argv
    start_watchdog(Path(parent_lock_path))
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
