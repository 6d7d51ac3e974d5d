import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.evaluation.transcripts import align_labels


@pytest.mark.parametrize(
    ("transcript", "predicted", "expected"),
    [
        ("abc", "abc", "aa bb cc"),
        ("abc", "ac", "aa b- cc"),
        ("ac", "abc", "aa -b cc"),
        ("abc", "axc", "aa bx cc"),
        ("ab", "bx", "a- bb -x"),
        ("", "a", "-a"),
        ("a", "", "a-"),
    ],
)
def test_alignment_finds_substitutions_insertions_and_deletions(transcript, predicted, expected):
    pairs = align_labels([*transcript], [*predicted])
    assert " ".join((first or "-") + (second or "-") for first, second in pairs) == expected


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_alignment_keeps_both_sequences_in_order(transcript, predicted):
    pairs = align_labels(transcript, predicted)
    assert [[pair[side] for pair in pairs if pair[side]] for side in (0, 1)] == [transcript, predicted]
