import gzip

import pytest

from gesture_early.data.readers import ReaderOptions, read_recordings, source
from gesture_early.errors import InputError

GESTURE = '<Gesture Name="{}01"><Point X="1" Y="2" T="0"/></Gesture>'


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)


def test_directory_is_read_in_order_and_skipped_files_are_counted(tmp_path, caplog):
    ink = {
        "a/one.XML": GESTURE.format("one"),
        "b.csv": "label,sample,x,y\ntwo,1,0,0\n",
        "c": '.SEGMENT C 0 ? "three"\n.PEN_DOWN\n0 0\n',
        "d.jsonl": '{"label": "four", "strokes": [[[0, 0]]]}',
    }
    unrelated = {
        "a/one.xml.raw": GESTURE.format("copy"),
        "a/._one.xml": "\0",
        "c.bak": ink["c"],
        "people.csv": "name,age\nann,3\n",
        "notes.txt": "Drawn with x to the right and y down",
        "settings.json": '{"dpi": 96}',
        "build.xml": "<project/>",
        "empty.jsonl": "",
    }
    write_files(tmp_path, ink | unrelated)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [recording.label for recording in read_recordings([tmp_path])] == ["one", "two", "three", "four"]
    assert "skipped 8 files" in caplog.text


def test_corrupt_file_in_directory_is_rejected(tmp_path):
    write_files(tmp_path, {"a.xml": GESTURE.format("a"), "b.xml": GESTURE[:30]})
    with pytest.raises(InputError, match=r"b\.xml, line 1"):
        read_recordings([tmp_path])


def test_directory_names_become_labels_and_warning_is_logged_once(tmp_path, caplog):
    write_files(tmp_path, dict.fromkeys(["left/1.csv", "left/2.csv", "right/1.csv"], "x,y,force\n0,0,1\n"))
    recordings = read_recordings([tmp_path], ReaderOptions(label_from_folder=True))
    assert [recording.label for recording in recordings] == ["left", "left", "right"]
    assert caplog.messages == [f"{tmp_path / 'left' / '1.csv'} and 2 more: columns not read: 'force'"]


@pytest.mark.parametrize(
    ("name", "message"), [(".", "contains no recordings"), ("lost.jsonl", "No such file")]
)
def test_empty_directory_or_missing_file_is_rejected(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_recordings([tmp_path / name])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"", "contains no recordings"),
        ("a.jsonl.gz", gzip.compress(b'{"strokes": []}', mtime=0)[:-9], "truncated"),
        ("a.xlsx", b"PK\3\4\0\0", "save a spreadsheet as CSV"),
        pytest.param("a.jsonl", b"\n" * (source.MAX_LINES + 1), "limit of 2,000,000 lines", id="lines"),
        pytest.param(
            "a.jsonl", b'{"strokes": [[' + b"[0,0]," * 2_200_000, "limit of 2,000,000 points", id="points"
        ),
    ],
)
def test_unreadable_file_error_gives_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_size_limit_applies_to_decompressed_content(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read("a.jsonl.gz", gzip.compress(b" " * (2**20 + 1)))
