from collections import Counter
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.splits import Splitter, remove_duplicates
from gesture_early.errors import InputError

X_COORDINATES = count()


def make_sample(label, writer=None):
    return Recording(make_strokes([[[next(X_COORDINATES), 0]]]), label, writer)


def make_samples(writers, labels="ab", samples_per_class=3):
    return [make_sample(label, w) for w in writers for label in labels for _ in range(samples_per_class)]


def count_labels(samples):
    return Counter(sample.label for sample in samples)


def test_whole_writers_are_held_out_depending_on_the_seed():
    samples = make_samples("0123456789", samples_per_class=1)
    train, test = Splitter(samples, seed=1).split_by_fraction(0.3)
    assert (len(train), len(test)) == (14, 6)
    assert not {sample.writer for sample in train} & {sample.writer for sample in test}
    assert (
        Splitter(samples, seed=1).split_by_fraction(0.3)
        == (train, test)
        != Splitter(samples, seed=2).split_by_fraction(0.3)
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_only_writer_of_a_class_stays_in_training(seed):
    samples = [make_sample("a", "ann"), make_sample("rare", "ann"), make_sample("a", "bo"), make_sample("a")]
    assert [sample.writer for sample in Splitter(samples, seed).split_by_fraction(0.9).test] == ["bo"]


@pytest.mark.parametrize("writer", [None, "ann"])
def test_without_writers_each_class_is_split(writer):
    train, test = Splitter([make_sample(c, writer) for c in "a" * 10 + "bb" + "c"], seed=0).split_by_fraction(
        0.2
    )
    assert count_labels(test) == {"a": 2, "b": 1}
    assert count_labels(train) == {"a": 8, "b": 1, "c": 1}


def test_samples_with_no_writer_are_held_out_beside_named_writers():
    split = Splitter(make_samples("pqrst") + make_samples([None], "ac", 5), seed=0).split_by_fraction(0.2)
    assert count_labels(sample for sample in split.test if sample.writer is None) == {"a": 1, "c": 1}
    assert split.describe_test().endswith("(r) and 2 recordings by writers who are also in training")


def test_duplicates_are_found_across_writers():
    samples = [make_sample("a", "ann"), make_sample("a", "ann")]
    samples.append(replace(samples[0], label="b"))
    assert remove_duplicates([*samples, replace(samples[0], writer="bo")]) == samples


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([*"pqr", None])), min_size=1),
    st.integers(0, 9),
)
def test_any_split_is_a_partition_without_duplicates_that_covers_every_class(pairs, seed):
    samples = [make_sample(*pair) for pair in pairs]
    train, test = Splitter(samples + [replace(sample) for sample in samples], seed).split_by_fraction(0.3)
    assert Counter(train + test) == Counter(samples)
    assert count_labels(train).keys() == count_labels(samples).keys()
    assert count_labels(test).keys() == {label for label, n in count_labels(samples).items() if n > 1}


def test_each_recording_is_tested_in_one_fold_and_its_writer_is_not_trained_on_there():
    transcript = Recording((), writer="p", transcript=("a",))
    recordings = [*make_samples([*"pqrst", None]), transcript]
    folds = Splitter(recordings, seed=0).make_folds(3)
    assert Counter(recording for fold in folds for recording in fold.test) == Counter(recordings)
    assert sorted(writer for fold in folds for writer in fold.test_writers) == [*"pqrst"]


def test_a_class_by_one_writer_is_in_training_and_in_the_test_of_every_fold():
    for train, test in Splitter(make_samples("pqr") + make_samples("s", "c"), seed=0).make_folds():
        assert count_labels(train).keys() == count_labels(test).keys() == {*"abc"}


def test_folds_of_one_writer_divide_each_class():
    folds = Splitter(make_samples([None]), seed=0).make_folds(3)
    assert [[recording.label for recording in test] for _, test in folds] == [["a", "b"]] * 3
    assert all(len(train) == 4 for train, _ in folds)


def test_more_folds_than_writers_raise():
    assert len(Splitter(make_samples("pqr"), seed=0).make_folds()) == 3
    with pytest.raises(InputError, match="4 folds need as many writers, and the data has 3 writers"):
        Splitter(make_samples("pqr"), seed=0).make_folds(4)
