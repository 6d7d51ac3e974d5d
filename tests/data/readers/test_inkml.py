from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_early.data.readers import read_recordings
from gesture_early.data.readers.inkml_trace import parse_trace
from gesture_early.errors import InputError

XYT = '<traceFormat><channel name="X"/><channel name="Y"/><channel name="T" units="s"/></traceFormat>'


@pytest.fixture(scope="session")
def read_body(read):
    return lambda body: read("a.inkml", f'<ink xmlns="http://www.w3.org/2003/InkML">\n{body}</ink>')


def get_points(recording, columns=2):
    return [stroke[:, :columns].tolist() for stroke in recording.strokes]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1 2,\n3.5\n-4e1,", [[1, 2], [3.5, -40]]),
        ("10 0,'2'1,\"1\"0,0 0", [[10, 0], [12, 1], [15, 2], [18, 3]]),
        ("10 0,'2-1,-3-1,!7 *", [[10, 0], [12, -1], [9, -1], [7, -1]]),
        ("0 0,'2 '3,* *", [[0, 0], [2, 3], [4, 6]]),
        ("#1F -#A T,1 2 ?,3 4", [[31, -10, 1], [1, 2, np.nan], [3, 4, np.nan]]),
    ],
)
def test_trace_grammar(text, values):
    np.testing.assert_array_equal(parse_trace(text), values)


@given(st.lists(st.tuples(st.integers(-999, 999), st.sampled_from("!'\"")), min_size=2, max_size=20))
def test_mixed_difference_encodings_round_trip(steps):
    xs = [x for x, _ in steps]
    texts = [f"{xs[0]} 0"]
    for i, (_, prefix) in list(enumerate(steps))[1:]:
        prefix = "'" if i == 1 and prefix == '"' else prefix
        value = np.diff(xs[: i + 1], n="!'\"".index(prefix))[-1]
        texts.append(f"{prefix}{value} {i}")
    assert parse_trace(",".join(texts)).tolist() == [[x, i] for i, x in enumerate(xs)]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"01 ,,-+.'\"!*?TF#e\n\t٣x", "1 2", "1 2 3,", "1e308", "nan", "9" * 400])))
def test_fuzzed_trace_gives_finite_points_or_input_error(read_body, fragments):
    with suppress(InputError):
        (recording,) = read_body(f"{XYT}<trace>1 2 3,{''.join(fragments)}</trace>")
        assert np.isfinite(recording.strokes[0]).all()
        assert recording.strokes[0][0].tolist() == [1, 2, 3000]


def test_contexts_set_order_scale_and_orientation(read_body):
    (recording,) = read_body("""
        <definitions>
          <context xml:id="a"><inkSource>
            <traceFormat><channel name="F"/><channel name="Y"/><channel name="X"/></traceFormat>
            <channelProperties>
              <channelProperty channel="X" name="resolution" value="10" units="1/cm"/>
              <channelProperty channel="Y" name="resolution" value="20" units="1/cm"/>
            </channelProperties>
          </inkSource></context>
          <traceFormat xml:id="f">
            <channel name="X" units="cm"/><channel name="Y" units="cm" orientation="-ve"/>
          </traceFormat>
          <context xml:id="b" traceFormatRef="#f"/>
        </definitions>
        <trace contextRef="#a">9 8 1</trace>
        <traceGroup contextRef="#b"><trace>1 2</trace></traceGroup>
        <trace>5 6</trace>
        <context contextRef="#a"/>
        <trace>9 2 3</trace>""")
    assert get_points(recording) == [[[1, 4]], [[10, -20]], [[5, 6]], [[3, 1]]]


def test_innermost_labelled_groups_are_samples_and_other_ink_is_kept(read_body, caplog):
    recordings = read_body("""
        <annotation type="truth">a &lt; b</annotation><annotation type="writer">ann</annotation>
        <trace id="0">0 0, 1 1, 2 2</trace><trace id="1">3 3</trace><trace id="2">4 4</trace>
        <traceGroup><annotation type="truth">Segmentation</annotation>
          <traceGroup xml:id="1"><annotation type="truth">&lt;</annotation>
            <traceView traceDataRef="0" from="2"/><traceView traceDataRef="#1"/></traceGroup>
          <traceGroup><annotation type="truth">b</annotation><annotation type="writer">bo</annotation>
            <trace>5 5</trace></traceGroup>
        </traceGroup>""")
    assert [(recording.label, recording.writer, get_points(recording)) for recording in recordings] == [
        ("<", "ann", [[[1, 1], [2, 2]], [[3, 3]]]),
        ("b", "bo", [[[5, 5]]]),
        (None, "ann", [[[4, 4]]]),
    ]
    assert "kept as unlabelled ink" in caplog.text


@pytest.mark.parametrize(
    "body",
    [
        f"{XYT}<trace>0 0 0, 1 1 0.5</trace><trace>2 2 0.25, 3 3 0.75</trace>",
        f'{XYT}<trace>0 0 0, 1 1 0.5</trace><trace timeOffset="250">2 2 0, 3 3 0.5</trace>',
        '<trace duration="500">0 0, 1 1</trace><trace timeOffset="250" duration="500">2 2, 3 3</trace>',
    ],
)
def test_simultaneous_traces_overlap_in_time(read_body, body):
    (sample,) = read_body(f'<annotation type="truth">pinch</annotation>{body}')
    assert sample.label == "pinch"
    assert get_points(sample, 3) == [[[0, 0, 0], [1, 1, 500]], [[2, 2, 250], [3, 3, 750]]]


def test_generated_times_end_before_next_trace(read_body):
    (recording,) = read_body('<trace>0 0, 1 1, 2 2</trace><trace timeOffset="12">3 3</trace>')
    assert [stroke[:, 2].tolist() for stroke in recording.strokes] == [[0, 4, 8], [12]]


def test_hover_is_not_ink_and_continued_traces_are_one_stroke(read_body):
    (recording,) = (
        read_body("""<trace xml:id="a" continuation="begin">0 0</trace><trace type="penUp">9 9</trace>
        <trace continuation="end" priorRef="#a">1 1</trace>""")
    )
    assert get_points(recording) == [[[0, 0], [1, 1]]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<trace>1 2, 3</trace>", "point 2 lacks"),
        ("<trace>1 2, 3 x</trace>", "point 2 contains the invalid character 'x'"),
        ("<trace>'1 2</trace>", "point 1 is relative, but has no previous value"),
        (f"{XYT}<trace>1 2 3 4</trace>", "4 values"),
        ('<trace contextRef="other.xml#a">1 2</trace>', "not in this file"),
        ('<trace timeOffset="soon">1 2</trace>', "must be a finite number, got 'soon'"),
        ('<definitions><context id="a" contextRef="a"/></definitions><trace contextRef="a"/>', "cycle"),
        (
            '<annotation type="truth">a</annotation><traceView id="a" traceDataRef="a"/>',
            "cycle",
        ),
    ],
)
def test_invalid_inkml_error_gives_line_and_cause(read_body, body, message):
    with pytest.raises(InputError, match=rf"a\.inkml, line 2: .*{message}"):
        read_body(body)


def test_ink_reuse_is_limited(read_body):
    views = '<traceView traceDataRef="a"/>' * 1000
    with pytest.raises(InputError, match="limit of 16 times"):
        read_body(f'<annotation type="truth">a</annotation><trace id="a">{"1 2," * 5000}</trace>{views}')


def test_every_trace_of_the_real_files_is_read(shared):
    recordings = read_recordings([shared / "data" / "inkml"])
    assert sum(len(recording.strokes) for recording in recordings) == 720
    (word,) = (recording for recording in recordings if "word_output" in recording.source)
    assert get_points(word)[0][:4] == [[2561, 1], [2532, 36], [2505, 73], [2453, 152]]


def make_trace_format(*declarations):
    return "<traceFormat>" + "".join(f"<channel name={text}/>" for text in declarations) + "</traceFormat>"


def test_clock_reset_per_trace_gives_sequential_strokes(read_body):
    traces = "<trace{0}>0 0 0, 1 1 0.1</trace><trace{0}>2 2 0, 3 3 0.2</trace>"
    (sequential,), (simultaneous,) = (
        read_body(XYT + traces.format(offset)) for offset in ("", ' timeOffset="0"')
    )
    assert [stroke[:, 2].tolist() for stroke in sequential.strokes] == [[0, 100], [110, 310]]
    assert [stroke[:, 2].tolist() for stroke in simultaneous.strokes] == [[0, 100], [0, 200]]


@pytest.mark.parametrize(
    ("resolution", "step"),
    [("", 16), ("", 0.016), ('<channelProperty channel="T" name="resolution" value="62,5" units="1/s"/>', 1)],
)
def test_time_unit_is_read_from_resolution_or_inferred(read_body, resolution, step):
    layout = make_trace_format('"X"', '"Y"', '"T"')
    (recording,) = read_body(
        f"<context><inkSource>{layout}{resolution}</inkSource></context><trace>0 0 0, 1 1 {step}</trace>"
    )
    assert recording.strokes[0][:, 2].tolist() == [0, 16]


@pytest.mark.parametrize(
    ("channel", "trace"),
    [
        ('"S"', "<trace>9 9 F, 1 0 T, 2 0 T, 9 9 F, 3 0 T</trace>"),
        ('"S"', "<trace>1 0 T, 2 0, 9 9 F, 9 9, 3 0 T</trace>"),
        ('"F"', '<trace type="indeterminate">1 0 80, 2 0 5, 9 9 0, 3 0 7, 9 9 0</trace>'),
    ],
)
def test_the_tip_switch_splits_a_trace(read_body, channel, trace):
    (recording,) = read_body(make_trace_format('"X"', '"Y"', channel) + trace)
    assert get_points(recording) == [[[1, 0], [2, 0]], [[3, 0]]]


@pytest.mark.parametrize(
    ("view", "xs"),
    [
        ("", []),
        ('<traceView traceDataRef="#t"/>', [[1, 2, 3, 4]]),
        ('<traceView traceDataRef="#tail" from="2" to="2"/>', [[3]]),
        ('<traceView traceDataRef="#all" from="3"/>', [[5, 6], [7]]),
        ('<traceView traceDataRef="#g" from="1:4" to="3:1:1"/>', [[4], [5]]),
    ],
)
def test_defined_traces_are_read_only_through_views(read_body, view, xs):
    (recording,) = read_body(f"""
        <definitions>
          <traceGroup xml:id="g">
            <trace xml:id="t">1 0, 2 0, 3 0, 4 0</trace><trace type="penUp">9 9</trace>
            <traceGroup><trace>5 0, 6 0</trace><trace>7 0</trace></traceGroup>
          </traceGroup>
          <traceView xml:id="tail" traceDataRef="#t" from="2"/><traceView xml:id="all" traceDataRef="#g"/>
        </definitions>
        <trace>0 0</trace>{view}""")
    assert [stroke[:, 0].tolist() for stroke in recording.strokes] == [[0], *xs]
