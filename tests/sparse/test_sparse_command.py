import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest
from click.testing import CliRunner

from gesture_early.data.writer import write_recordings
from gesture_early.sparse import Coding, Dictionary
from gesture_early_cli.main import main
from gesture_early_cli.sparse import add


def run_sparse(line):
    return CliRunner().invoke(main, ["sparse", *line.split()], catch_exceptions=False)


@pytest.fixture(autouse=True)
def directory(make_samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recordings(tmp_path / "train.jsonl", make_samples(2, labels=("check", "zed")))
    write_recordings(tmp_path / "test.jsonl", make_samples(1, seed=1, labels=("zed", "cross", "check")))
    write_recordings(tmp_path / "new.jsonl", [replace(make_samples(1, labels=["cross"])[0], label=None)])
    assert "2 classes" in run_sparse("fit train.jsonl --out d").stderr
    return tmp_path


def test_fit_predict_add_and_evaluate():
    lines = [json.loads(line) for line in run_sparse("predict d test.jsonl").stdout.splitlines()]
    assert [line["rejected"] for line in lines] == [False, True, False]
    assert (lines[0]["label"], lines[2]["label"]) == ("zed", "check")
    assert lines[1]["confidence"] < 0.5 < lines[0]["confidence"]
    assert "1 of classes not in the dictionary" in run_sparse("evaluate d test.jsonl").stdout

    assert run_sparse("add d new.jsonl --label cross").exit_code == 0
    assert json.loads(run_sparse("evaluate d test.jsonl --json").stdout)["error_percent"] == 0


def test_lexicon_restricts_predicted_labels(directory):
    (directory / "words.txt").write_bytes(b"\xef\xbb\xbfzed \r\n\r\n")
    lines = run_sparse("predict d test.jsonl --lexicon words.txt").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["zed"] * 3


def test_concurrent_additions_are_all_saved():
    labels = ["a", "b", "c", "d"]
    with ThreadPoolExecutor(len(labels)) as pool:
        lines = (["d", "new.jsonl", "--label", label] for label in labels)
        list(pool.map(partial(add, standalone_mode=False), lines))
    assert set(Dictionary.load("d").labels) == {"check", "zed", *labels}


@pytest.mark.parametrize("line", ["fit train.jsonl", "add d train.jsonl"])
def test_a_file_of_another_kind_is_not_replaced(directory, line):
    before = (directory / "test.jsonl").read_bytes()
    assert "test.jsonl: is not a dictionary" in run_sparse(f"{line} --out test.jsonl").stderr
    assert (directory / "test.jsonl").read_bytes() == before


def test_fit_options_are_stored_in_the_dictionary():
    run_sparse(
        "fit train.jsonl --out e --solver lars --sparsity 3 --shortlist 0 --signed --atoms-per-class 2"
    )
    dictionary = Dictionary.load("e")
    assert (dictionary.coding, len(dictionary)) == (Coding("lars", 3, 0, positive=False), 4)


def test_explain_plots_labels_as_literal_text(directory):
    run_sparse(r"add d new.jsonl --label $\oops{$")
    assert len(run_sparse("predict d new.jsonl --explain why.svg").stdout.splitlines()) == 1
    svg = (directory / "why.svg").read_text()
    assert "oops" in svg
    assert "weight 1.00" in svg


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add d train.jsonl new.jsonl", "new.jsonl, line 1: the sample has no label"),
        ("fit train.jsonl --out d --sparsity 0", "sparsity must be an integer in [1, 256], got 0"),
        ("predict train.jsonl test.jsonl", "train.jsonl: not a dictionary"),
        ("predict d test.jsonl --lexicon new.jsonl", "new.jsonl: "),
        ("predict missing test.jsonl", "missing: No such file"),
        ("predict d test.jsonl --explain d", "must end in .png"),
    ],
)
def test_invalid_input_reports_an_error_and_preserves_the_file(directory, line, message):
    before = (directory / "d").read_bytes()
    result = run_sparse(line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert (directory / "d").read_bytes() == before


@pytest.mark.parametrize("line", ["fit train.jsonl", "add d test.jsonl"])
def test_added_samples_are_not_dropped(directory, line):
    assert run_sparse("add d new.jsonl --label added --out extended").exit_code == 0
    expected = (directory / "extended").read_bytes()
    assert "extended: has samples of ['added']" in run_sparse(f"{line} --out extended").stderr
    assert (directory / "extended").read_bytes() == expected
