"""Locking, overwrite checks and atomic replacement of output files."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import FileKind, write_atomically
from gesture_early.utils.locks import lock_directory, lock_file

NOTE = FileKind("a note", rb"note")
PRELUDE = (
    "import os, sys; from pathlib import Path\n"
    "from gesture_early.utils.atomic_write import write_atomically\n"
    "from gesture_early.utils.locks import lock_file, lock_directory; path = Path(sys.argv[1])\n"
)


def start_process(code, path):
    command = [sys.executable, "-c", PRELUDE + code, path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").write_bytes(b"note 1")
    return tmp_path / "out"


@pytest.mark.parametrize("old", [b"note 1", b""])
def test_an_empty_file_or_one_of_the_same_kind_is_replaced(path, old):
    path.write_bytes(old)
    write_atomically(path, b"note 2", NOTE)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"note 2", [path])


@pytest.mark.parametrize(
    ("mode", "kind", "message"),
    [(0o444, NOTE, "read-only"), (0o644, FileKind("a map", rb"map"), "not a map")],
)
def test_read_only_file_or_other_kind_is_not_replaced(path, mode, kind, message):
    path.chmod(mode)
    with pytest.raises(InputError, match=f"out: is {message}"):
        write_atomically(path, b"new", kind)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"note 1", [path])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o775])
def test_a_replaced_file_keeps_its_mode_and_its_links(path, mode):
    path.chmod(mode)
    path.with_name("link").symlink_to(path)
    write_atomically(path.with_name("link"), b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)


def test_next_write_removes_stale_temporary_file(path):
    with start_process(
        "os.fsync = lambda file: os._exit(9)\nwrite_atomically(path, b'half')", path
    ) as killed:
        assert killed.wait() == 9
    assert path.read_bytes() == b"note 1"
    assert len(list(path.parent.iterdir())) > 1
    write_atomically(path, b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"new", [path])


def test_concurrent_processes_and_threads_lose_no_updates(path):
    def append_byte(_):
        with lock_file(path):
            write_atomically(path, path.read_bytes() + b"t")

    code = "for _ in range(20):\n with lock_file(path): write_atomically(path, path.read_bytes() + b'p')"
    with start_process(code, path), start_process(code, path), ThreadPoolExecutor(4) as pool:
        list(pool.map(append_byte, range(40)))
    assert sorted(path.read_bytes()[6:]) == sorted(b"pt" * 40)


def test_directory_is_locked_only_while_owner_is_running(tmp_path):
    with start_process("with lock_directory(path): print(flush=True); input()", tmp_path) as job:
        job.stdout.readline()
        with pytest.raises(InputError, match="another job"), lock_directory(tmp_path):
            pass
        job.kill()
    with lock_directory(tmp_path), lock_directory(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev/stdout")
def test_a_device_is_written_to_and_not_locked():
    with start_process("with lock_file(path): write_atomically(path, b'new')", "/dev/stdout") as writer:
        assert writer.stdout.read() == b"new"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("mode", ["ab", "r+b"])
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_descriptor_is_written_at_its_offset(path, name, mode):
    with path.open(mode, buffering=0) as file:
        file.seek(0, os.SEEK_END)
        path.with_name("link").symlink_to(f"/dev/fd/{file.fileno()}")
        write_atomically(path.parent / name.format(file.fileno()), b", map", FileKind("a map", rb"map"))
        file.write(b", end")
    assert path.read_bytes() == b"note 1, map, end"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("name", ["/dev/stdout", "/proc/{pid}/fd/{descriptor}"])
def test_convert_appends_to_redirected_output(tmp_path, name):
    line = b'{"strokes":[[[0,0,0],[9,9,50]]]}\n'
    (tmp_path / "new.jsonl").write_bytes(line)
    (tmp_path / "all.jsonl").write_bytes(120 * line)
    with (tmp_path / "all.jsonl").open("ab") as file:
        output_path = name.format(pid=os.getpid(), descriptor=file.fileno())
        command = [sys.executable, "-m", "gesture_early_cli", "convert", tmp_path / "new.jsonl"]
        subprocess.run([*command, "--out", output_path], stdout=file, check=True)
    assert (tmp_path / "all.jsonl").read_bytes() == 121 * line


def test_a_nested_lock_keeps_the_outer_lock(tmp_path):
    with lock_directory(tmp_path):
        with lock_directory(tmp_path):
            pass
        with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="another job"):
            pool.submit(lock_directory(tmp_path).__enter__).result()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no flock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_writable(path, monkeypatch, code):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(code, os.strerror(code))))
    with lock_directory(path.parent), lock_file(path):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"new", [path])


def test_an_os_error_names_the_output_path(path):
    with pytest.raises(OSError) as raised:
        write_atomically(path / "child", b"new")
    assert raised.value.filename == str(path / "child")
