"""Suppresses the log output of converters and runtimes."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def capture_output() -> Iterator[None]:
    """Captures stdout and stderr, including native stderr, and adds them as a note to any exception."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        sys.stderr.flush()
        saved_stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
                yield
        except Exception as error:
            log.seek(0)
            error.add_note(log.read())
            raise
        finally:
            os.dup2(saved_stderr, 2)
            os.close(saved_stderr)
