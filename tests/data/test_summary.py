from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.data.summary import ClassSummary, format_summary, summarize_recordings


def test_samples_and_the_gestures_of_streams_are_counted_by_class():
    sample = Recording(make_strokes([[[0, 0], [3, 4]]]), "a", "ann", timed=False)
    strokes = make_strokes([[[0, 0, 0], [9, 0, 10], [9, 2, 30]], [[0, 0, 99]]])
    summary = summarize_recordings(
        [sample, sample, Recording(strokes, gestures=(Gesture("b", 10, 30),)), Recording(())]
    )
    assert (summary.samples, summary.streams, summary.unlabelled, summary.duplicates) == (2, 1, 1, 1)
    assert summary.classes == [ClassSummary("a", 2, 1, 1, 2, 5, None), ClassSummary("b", 1, 0, 1, 2, 2, 20)]


def test_control_characters_in_labels_are_escaped():
    assert "\\x1b[2J" in format_summary(
        summarize_recordings([Recording(make_strokes([[[0, 0]]]), "\x1b[2J")])
    )


def test_transcripts_count_as_examples_but_have_no_medians():
    strokes = make_strokes([[[0, 0, 0], [3, 4, 10]]])
    summary = summarize_recordings(
        [Recording(strokes, "a"), Recording(strokes, writer="bo", transcript=("b", "a", "b"))]
    )
    assert (summary.streams, summary.transcribed, summary.unlabelled) == (1, 1, 0)
    assert summary.classes == [ClassSummary("a", 2, 1, 1, 2, 5, 10), ClassSummary("b", 2, 1, *[None] * 4)]
    assert "1 with only a transcript" in format_summary(summary)
