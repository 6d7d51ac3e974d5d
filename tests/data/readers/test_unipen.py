from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_early.data.readers import read_recordings
from gesture_early.errors import InputError

# Component 0 is ink, 1 is hover, 2 and 3 are ink; the empty .PEN_UP has no number.
INK = """.COORD X Y
.WRITER_ID ann
.COMMENT notes may mention
   .PEN_DOWN and other keywords
.PEN_DOWN
0 1
2 3
4 5
.PEN_UP
9 9
.PEN_DOWN
6 7
.PEN_UP
.PEN_DOWN
8 9
10 11
.PEN_UP
"""


def get_points(recording):
    return [stroke[:, :2].tolist() for stroke in recording.strokes]


@pytest.mark.parametrize(
    ("ranges", "strokes"),
    [
        ("0", [[[0, -1], [2, -3], [4, -5]]]),
        ("1-3", [[[6, -7]], [[8, -9], [10, -11]]]),
        ("0:1-0:1,2", [[[2, -3]], [[6, -7]]]),
        ("0:2-3:0", [[[4, -5]], [[6, -7]], [[8, -9]]]),
        ("3:1-3", [[[10, -11]]]),
    ],
)
def test_ranges_select_points_and_y_is_flipped(read, ranges, strokes):
    (sample,) = read("a.dat", f'.SEGMENT WORD {ranges} BAD "a \\"b\\""\n{INK}')
    assert (sample.label, sample.writer, get_points(sample)) == ('a "b"', "ann", strokes)


def test_y_down_option_and_writer_defaults_to_file_name(read):
    (sample,) = read("w07", '.SEGMENT CHARACTER 0 ? "a"\n.PEN_DOWN\n1 2\n', unipen_y_down=True)
    assert (sample.writer, get_points(sample)) == ("w07", [[[1, 2]]])


def test_channels_and_resolutions(read):
    header = '.COORD T Y P X\n.X_POINTS_PER_MM 10\n.Y_POINTS_PER_INCH 508\n.SEGMENT C 0 ? "a"\n'
    (sample,) = read("a.dat", header + ".PEN_DOWN\n50 8 1 3\n")
    np.testing.assert_allclose(sample.strokes[0], [[3, -4, 50]])


def test_component_numbering_restarts_in_each_set(read):
    one_set = '.START_SET\n.SEGMENT C 0 ? "a"\n.PEN_DOWN\n{} 0\n'
    assert [
        get_points(recording)[0][0][0] for recording in read("a.dat", one_set.format(1) + one_set.format(2))
    ] == [1, 2]


@pytest.mark.parametrize("ranges", ["3-5", "0:3", "2-0", "1", "x", "4"])
def test_invalid_segment_is_skipped_with_warning(read, caplog, ranges):
    recordings = read(
        "a.dat", f'.SEGMENT C 0 ? "good"\n.SEGMENT C {ranges} ? "bad"\n{INK}.PEN_DOWN\n1 2\n3\n'
    )
    assert [recording.label for recording in recordings] == ["good"]
    assert "a.dat, line 2: skipped the segment" in caplog.text
    assert '"bad"' in caplog.text


@pytest.fixture
def data_set(tmp_path):
    for directory in ("set/include/lab", "set/data/1a"):
        (tmp_path / directory).mkdir(parents=True)
    (tmp_path / "set/include/lab/ink.dat").write_bytes(b".COMMENT Val\xe8ncia\n" + INK.encode())
    (tmp_path / "outside.dat").write_text(INK)

    def write_including_file(name):
        path = tmp_path / "set/data/1a/a.dat"
        path.write_text(f'.INCLUDE {name}\n.SEGMENT C 2 ? "a"\n')
        return path

    return write_including_file


def test_included_ink_is_read_once(data_set, to_tuples, caplog):
    path = data_set("lab/ink.dat")
    for argument in (path, path.parents[2]):
        assert to_tuples(read_recordings([argument])) == [("a", "ann", [[[6, -7, 0]]])]
    assert not caplog.text


def test_include_outside_data_set_is_rejected(data_set, tmp_path):
    (tmp_path / "set/include/link.dat").symlink_to(tmp_path / "outside.dat")
    for name in ("../../../outside.dat", "../../outside.dat", tmp_path / "outside.dat", "link.dat"):
        with pytest.raises(InputError, match=r"line 1: .* is outside the data set"):
            read_recordings([data_set(name)])


@pytest.mark.parametrize(("name", "message"), [("a.dat", "limit of 100 includes"), ("lost.dat", "not found")])
def test_recursive_or_missing_include_is_rejected(data_set, name, message):
    with pytest.raises(InputError, match=message):
        read_recordings([data_set(name)])


def test_a_missing_header_is_only_a_warning(read, caplog):
    assert len(read("a.tes", f'.INCLUDE lost.doc\n.SEGMENT C 0 ? "a"\n{INK}')) == 1
    assert "'lost.doc' was not found" in caplog.text


def test_ink_reuse_is_limited(read):
    with pytest.raises(InputError, match="limit of 16 times"):
        read("a.dat", '.SEGMENT C 0 ? "a"\n' * 1000 + ".PEN_DOWN\n" + "1 2\n" * 5000)


POINT = st.lists(st.integers(-9999, 9999), min_size=2, max_size=2)


@given(
    st.lists(st.lists(POINT, min_size=1, max_size=5), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"])
)
def test_round_trip(read, strokes, newline):
    lines = [f'.SEGMENT WORD 0-{len(strokes) - 1} OK "é"']
    for stroke in strokes:
        lines += [".PEN_DOWN", *(f"\t{x}  {-y}" for x, y in stroke), ".PEN_UP", ""]
    assert get_points(read("a.dat", newline.join(lines))[0]) == strokes


FRAGMENTS = [
    *("\n.PEN_DOWN\n", "\n.PEN_UP\n", "\n.SEGMENT C ", "\n.COORD ", "\n.INCLUDE ", "\n.START_SET"),
    *("\n.X_POINTS_PER_MM ", "\n.Y_POINTS_PER_MM ", "\n.WRITER_ID ", "X Y T", "1 2\n", "1 2 3\n"),
    *("1e308", "nan", "0", "1", "9" * 30, *'-:,"\\ ?\n\r\0é'),
]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 3), st.sampled_from(FRAGMENTS)), max_size=6))
def test_fuzzed_text_gives_finite_points_or_input_error(read, edits):
    text = f'.SEGMENT C 0:1-3 ? "a"\n{INK}'
    for index, deleted_count, fragment in edits:
        text = text[:index] + fragment + text[index + deleted_count :]
    with suppress(InputError):
        for recording in read("a.dat", ".VERSION 1.0\n" + text):
            assert all(len(stroke) and np.isfinite(stroke).all() for stroke in recording.strokes)
