"""Logs that could be misread silently give the right strokes, or a message that names the option."""

import json

import pytest

import gesture_early as ge

PHASES = ["down", *["move"] * 10, "up"] * 2


@pytest.mark.parametrize("suffix", ["csv", "ndjson"])
def test_phases_under_an_unknown_title_name_the_option(tmp_path, suffix):
    rows = [{"evt": phase, "x": index, "y": 0, "t": 16 * index} for index, phase in enumerate(PHASES)]
    csv_lines = ["evt,x,y,t", *(",".join(map(str, row.values())) for row in rows)]
    (path := tmp_path / f"log.{suffix}").write_text(
        "\n".join(csv_lines if suffix == "csv" else map(json.dumps, rows))
    )
    with pytest.raises(ge.InputError, match=r"column 'evt': 'down' .* --column phase=evt"):
        ge.read(path)
    assert [len(ge.read(path, columns={"phase": title})[0].strokes) for title in ("evt", "")] == [2, 1]


def test_a_column_of_intervals_is_not_read_as_a_clock(tmp_path):
    rows = (f"{index},0,{interval}" for index, interval in enumerate([0, *[17, 17, 16] * 12]))
    (tmp_path / "log.csv").write_text("\n".join(["x,y,t", *rows]))
    with pytest.raises(ge.InputError, match="column 't': '16' decreases"):
        ge.read(tmp_path / "log.csv")


def test_json_events_in_seconds_are_read_as_seconds(tmp_path):
    rows = (
        {"phase": phase, "x": index, "y": 0, "t": 1.7e9 + 0.016 * index} for index, phase in enumerate(PHASES)
    )
    (tmp_path / "log.ndjson").write_text("\n".join(map(json.dumps, rows)))
    times = ge.read(tmp_path / "log.ndjson")[0].strokes[0][:, 2]
    assert times[-1] - times[0] == pytest.approx(176, abs=0.1)


@pytest.mark.parametrize(("interval", "is_reported"), [(0.016, True), (16, False)])
def test_json_lines_that_seem_to_be_in_seconds_name_the_option(tmp_path, caplog, interval, is_reported):
    (tmp_path / "ink.jsonl").write_text(json.dumps({"strokes": [[[x, 0, interval * x] for x in range(9)]]}))
    ge.read(tmp_path / "ink.jsonl")
    assert ("--time-unit s" in caplog.text) == is_reported
