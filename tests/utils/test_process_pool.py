"""The process pool, as a user's script runs it."""

import multiprocessing
import os
import subprocess
import sys

import pytest

from gesture_early.utils.process_pool import choose_worker_count, start_process_pool

SCRIPT = """
import os, time
from gesture_early.utils.process_pool import start_process_pool

print("script", flush=True)
with start_process_pool(2) as pool:
    print(pool.submit(os.getpid).result() != os.getpid(), flush=True)
    pool.submit(time.sleep, 120)
    input()
"""


@pytest.fixture
def script(tmp_path):
    """A script with no `__main__` guard, whose working directory shadows standard modules."""
    (tmp_path / "script.py").write_text(SCRIPT)
    for name in ("cwd", "temp"):
        (tmp_path / name).mkdir()
    for name in ("signal", "random"):
        (tmp_path / "cwd" / f"{name}.py").write_text("print('imported from the working directory')")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(tmp_path / "temp")}
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, cwd=tmp_path / "cwd", env=environment, text=True, **pipes) as process:
        assert [process.stdout.readline(), process.stdout.readline()] == ["script\n", "True\n"]
        yield process
    assert not list((tmp_path / "temp").iterdir())


def test_leaving_the_pool_stops_busy_workers_silently(script):
    assert (*script.communicate("\n", timeout=60), script.returncode) == ("", "", 0)


def test_busy_and_idle_workers_exit_when_the_parent_is_killed(script):
    script.kill()
    stdout, _ = script.communicate(timeout=60)  # the pipes close only when every worker has exited
    assert stdout == ""


def test_the_parent_environment_is_unchanged():
    expected = dict(os.environ)
    with start_process_pool(1) as pool:
        assert pool.submit(os.getenv, "OMP_NUM_THREADS").result() == "1"
        assert dict(os.environ) == expected


def test_a_daemon_process_gets_no_workers(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 4)
    assert [choose_worker_count(limit) for limit in (-1, 2, 9)] == [0, 2, 3]
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert choose_worker_count(9) == 0
