"""End-to-end tests of the convert and data commands."""

import json
import logging
import sys

import pytest
from click.testing import CliRunner

from gesture_early_cli.main import main

LABELS = ["é", "two words", "a/b", "<script>alert(1)</script>", "=1+1"]


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logger = logging.getLogger("gesture_early")
    for setting in ("handlers", "propagate", "level"):  # the command changes them
        monkeypatch.setattr(logger, setting, getattr(logger, setting))
    rows = [f"{writer},{label},{x},{x * writer}" for writer in (1, 2, 3) for label in LABELS for x in (0, 9)]
    (tmp_path / "log.csv").write_text("\n".join(["writer,label,x,y", *rows]), encoding="utf-8")
    return lambda line: CliRunner().invoke(main, line.split())


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_convert_keeps_labels_as_text(run_command, tmp_path):
    result = run_command("convert log.csv --out a.jsonl")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "15 recordings" in result.stderr
    assert [row["label"] for row in read_rows(tmp_path / "a.jsonl")] == LABELS * 3


def test_reading_options_reach_the_reader(run_command, tmp_path):
    (tmp_path / "u.dat").write_text('.SEGMENT C 0 ? "a"\n.PEN_DOWN\n1 2\n')
    run_command("convert u.dat --unipen-y-down --data-scale 3 --out a.jsonl")
    assert read_rows(tmp_path / "a.jsonl")[0]["strokes"] == [[[3, 6]]]
    run_command("convert a.jsonl --y-up --out b.jsonl")
    assert read_rows(tmp_path / "b.jsonl")[0]["strokes"] == [[[3, -6]]]


@pytest.mark.parametrize(("line", "cause"), [("log.csv lost.csv", "lost.csv"), (".", "part of the input")])
def test_a_failed_convert_leaves_the_old_output(run_command, tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text("old")
    result = run_command(f"convert {line} --out a.jsonl")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert (tmp_path / "a.jsonl").read_text() == "old"


def test_show_prints_a_summary_and_escapes_labels(run_command, tmp_path):
    text = run_command("data show log.csv --sheet a.svg").stdout
    assert all(word in text for word in ["5 classes, 3 writers", *LABELS])
    assert b"<script" not in (tmp_path / "a.svg").read_bytes()
    assert json.loads(run_command("data show log.csv --json").stdout)["samples"] == 15


def test_split_holds_out_a_writer(run_command, tmp_path):
    run_command("data split log.csv --train a.jsonl --test b.jsonl")
    train, test = ({row["writer"] for row in read_rows(tmp_path / name)} for name in ("a.jsonl", "b.jsonl"))
    assert (len(train), len(test), len(train | test)) == (2, 1, 3)


def test_split_rejects_data_with_one_sample_of_each_class(run_command, tmp_path):
    rows = [{"label": label, "strokes": [[[0, 0], [9, 9]]]} for label in "ab"]
    (tmp_path / "few.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert (
        "too few recordings to split"
        in run_command("data split few.jsonl --train a.jsonl --test b.jsonl").stderr
    )


def test_streams_use_each_sample_once(run_command, tmp_path):
    run_command("data streams log.csv --join lifted --out a.jsonl")
    labels = [gesture["label"] for row in read_rows(tmp_path / "a.jsonl") for gesture in row["gestures"]]
    assert sorted(labels) == sorted(LABELS * 3)


@pytest.mark.parametrize(
    "line",
    [
        "convert log.csv --out kept",
        "data streams log.csv --out kept",
        "data split log.csv --train new.jsonl --test kept",
    ],
)
@pytest.mark.parametrize("content", [b"\x08\x08\x12\rmodel", b"PK\3\4", b'{"name": "app"}', b"x,y\n1,2\n"])
def test_output_never_overwrites_another_file_type(run_command, tmp_path, line, content):
    (tmp_path / "kept").write_bytes(content)
    result = run_command(line)
    assert (result.exit_code, "kept: is not a JSON Lines file" in result.stderr) == (1, True)
    assert (tmp_path / "kept").read_bytes() == content
    assert not (tmp_path / "new.jsonl").exists()


@pytest.mark.parametrize(
    "line",
    ["convert log.csv --out a.jsonl.gz", *(f"data show log.csv --sheet a.{kind}" for kind in ("svg", "png"))],
)
def test_a_command_overwrites_its_previous_output(run_command, line):
    assert [run_command(line).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_contact_sheet_replaces_only_a_picture_from_the_product(run_command, tmp_path, suffix):
    from matplotlib.figure import Figure

    assert [run_command(f"data show log.csv --sheet ours.{suffix}").exit_code for _ in range(2)] == [0, 0]
    Figure().savefig(user_image := tmp_path / f"theirs.{suffix}")
    content = user_image.read_bytes()
    assert (
        "is not a picture from gesture-early"
        in run_command(f"data show log.csv --sheet {user_image.name}").stderr
    )
    assert user_image.read_bytes() == content


def test_replaced_recordings_are_backed_up_once(run_command, tmp_path):
    content = b'{"label": "mine", "notes": "typed", "strokes": [[[0, 0], [9, 9]]]}\n'
    (tmp_path / "all.jsonl").write_bytes(content)
    messages = [run_command("convert log.csv --out all.jsonl").stderr for _ in range(2)]
    (backup,) = tmp_path.glob(".all.jsonl.*.bak")
    assert backup.read_bytes() == content
    assert [backup.name in message for message in messages] == [True, False]


def test_json_that_only_mentions_gestures_is_not_replaced(run_command, tmp_path):
    (tmp_path / "app.json").write_text('{"name":"app","gestures":["a"]}')
    assert "is not a JSON Lines file" in run_command("convert log.csv --out app.json").stderr


def test_a_library_that_cannot_be_imported_is_named_without_a_traceback(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "filelock", None)
    result = run_command("convert log.csv --out a.jsonl")
    assert result.exit_code == 1 and "can't be imported" in result.stderr and "filelock" in result.stderr
