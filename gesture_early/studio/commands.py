"""Runs a gesture-early command in a child process that exits with the studio."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections import deque
from collections.abc import Callable, Sequence

from gesture_early.errors import InputError
from gesture_early.utils import watchdog

ProgressCallback = Callable[[float, float | None], None]
"""Receives the completed fraction in [0, 1] and the estimated seconds remaining."""

# -P prevents importing a module such as numpy.py from the working directory.
_WATCHDOG_COMMAND = (sys.executable, "-P", "-Xutf8", "-m", watchdog.__name__)
_MAX_MESSAGE_LINES = 6
_POLL_SECONDS = 0.1


async def run_command(arguments: Sequence[object], on_progress: ProgressCallback | None = None) -> None:
    """Runs `gesture-early ARGUMENTS`. Raises InputError with the command's error message if it fails."""
    with watchdog.hold_parent_lock() as lock_path:
        command = [*_WATCHDOG_COMMAND, *map(str, [lock_path, "gesture_early_cli", *arguments])]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, limit=2**24, start_new_session=True
        )
        assert process.stderr is not None
        stderr_task = asyncio.create_task(_read_stderr(process.stderr, on_progress))
        try:
            # `process.wait` also waits for the pipe, which a crashed command's workers keep open.
            while process.returncode is None:
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            watchdog.terminate_process_tree(process.pid)
            exit_code, message = await process.wait(), await stderr_task
    if exit_code:
        error_match = re.search(r"^Error: (.*)", message, re.MULTILINE | re.DOTALL)
        crash_message = f"`gesture-early {arguments[0]}` ended with status {exit_code}.\n{message}"
        raise InputError(error_match[1] if error_match else crash_message.strip())


async def _read_stderr(lines: asyncio.StreamReader, on_progress: ProgressCallback | None) -> str:
    """Passes progress lines to `on_progress`, and returns the last _MAX_MESSAGE_LINES other lines."""
    message_lines: deque[str] = deque(maxlen=_MAX_MESSAGE_LINES)
    async for line in lines:
        if on_progress and line.startswith(b'{"done"'):
            progress = json.loads(line)
            on_progress(progress["done"] / progress["total"], progress["seconds_left"])
        else:
            message_lines.append(line.decode(errors="replace"))
    return "".join(message_lines).strip()
