import pytest

import gesture_early
from gesture_early.errors import InputError

INKML = (
    '<ink><traceFormat><channel name="X" {0}/><channel name="Y" {0} {1}/></traceFormat>'
    "<trace>{2}</trace></ink>"
)


def get_first_points(recordings):
    return [recording.strokes[0][0, :2].tolist() for recording in recordings]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["cm.inkml", "mm.csv", "plain.csv"], [[10, 20], [10, 20], [7, 7]]),
        (["mm.csv", "cm.inkml"], [[10, 20]] * 2),
        (["mm.csv", "cm.inkml", "cm.inkml"], [[1, 2]] * 3),
        (["cm.inkml"], [[1, 2]]),
        (["two-tablets.dat", "mm.csv"], [[20, 40]] * 3),
    ],
)
def test_files_are_converted_to_common_unit(tmp_path, names, expected):
    (tmp_path / "cm.inkml").write_text(INKML.format('units="cm"', "", "1 2"))
    (tmp_path / "mm.csv").write_text("x (mm),y (mm)\n10,20\n")
    tablet = '.START_SET\n.X_POINTS_PER_MM {}\n.SEGMENT C 0 ? "a"\n.PEN_DOWN\n{}\n'
    (tmp_path / "two-tablets.dat").write_text(tablet.format(2, "20 -40") + tablet.format(4, "40 -80"))
    (tmp_path / "plain.csv").write_text("x,y\n7,7\n")
    assert get_first_points(gesture_early.read([tmp_path / name for name in names])) == expected


@pytest.mark.parametrize(
    "content",
    [
        '{"strokes": [[[1, 2]]]}',
        '{"drawing": [[[1], [2]]]}',
        "x,y\n1,2\n",
        '<Gesture><Point X="1" Y="2"/></Gesture>',
        INKML.format("", "", "1 2"),
        INKML.format("", 'orientation="-ve"', "1 2"),
        '.SEGMENT C 0 ? "a"\n.PEN_DOWN\n1,0 2,0\n',
    ],
)
def test_every_format_is_scaled_and_y_is_flipped_once(tmp_path, content):
    (tmp_path / "ink").write_text(content)
    assert get_first_points(gesture_early.read(tmp_path / "ink", y_up=True, scale=10)) == [[10, -20]]


@pytest.mark.parametrize("scale", [0, -1, float("nan"), "2", 1e300])
def test_invalid_scale_is_rejected(read, scale):
    with pytest.raises(InputError, match="scale"):
        read("a.csv", "x,y\n1,2\n", scale=scale)
