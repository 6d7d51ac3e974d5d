import pytest

from gesture_early.errors import InputError

POINTS = '<Point X="1" Y="2" T="100"/><Point X="3.5" Y="4" T="116" Pressure="128"/>'


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        ('Name="left_sq_bracket10"', "left_sq_bracket"),
        ('Name="f102" Number="2"', "f1"),
        ('Name="7"', "7"),
        ('Name="H2O~04"', "H2O"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_label_excludes_repetition_number(read, to_tuples, attributes, label, encoding):
    recordings = read("a.xml", f'<Gesture {attributes} Subject="11">{POINTS}</Gesture>'.encode(encoding))
    assert to_tuples(recordings) == [(label, "11", [[[1, 2, 100], [3.5, 4, 116]]])]


def test_decreasing_times_preserve_order_and_give_sequential_strokes(read):
    overlapping = '<Point X="5" Y="6" T="110"/><Point X="7" Y="8" T="105"/>'
    (sample,) = read(
        "a.xml", f'<Gesture Name="x~01"><Stroke>{POINTS}</Stroke><Stroke>{overlapping}</Stroke></Gesture>'
    )
    assert sample.strokes[1].tolist() == [[5, 6, 126], [7, 8, 126]]


def test_invalid_point_error_gives_location(read):
    with pytest.raises(InputError, match=r'a\.xml, line 2: .*Y=""'):
        read("a.xml", '<Gesture Name="v01">\n<Point X="1" T="0"/></Gesture>')


def test_decimal_commas_are_parsed_and_constant_times_are_dropped(read):
    (sample,) = read(
        "a.xml", '<Gesture><Point X="1,5" Y="-2,125" T="0"/><Point X="3" Y="4" T="0"/></Gesture>'
    )
    assert (sample.strokes[0].tolist(), sample.timed) == ([[1.5, -2.125, 0], [3, 4, 10]], False)
