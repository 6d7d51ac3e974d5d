from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.training.dataset import build_dataset
from gesture_early.training.validation_split import split_dataset

X_COORDINATES = count()


def make_sample(label, writer=None):
    return Recording(make_strokes([[[next(X_COORDINATES), 0, 0], [9, 9, 10]]]), label, writer)


def make_background(point_count, writer=None):
    return Recording(make_strokes([[[next(X_COORDINATES), 0, t] for t in range(point_count)]]), writer=writer)


def list_points(recordings):
    return np.concatenate([stroke for recording in recordings for stroke in recording.strokes])[:, 0].tolist()


def test_whole_writers_are_held_out():
    split = split_dataset(build_dataset([make_sample(c, w) for c in "ab" for w in "vwxyz"]), 0.2, 0)
    (writer,) = {sample.writer for sample in split.new_writer_samples}
    assert writer not in {sample.writer for sample in split.train.samples}
    assert split.describe_validation() == "1 held-back writer"


def test_without_writers_samples_are_held_out_and_small_classes_keep_theirs():
    split = split_dataset(build_dataset([make_sample(c) for c in "a" * 10 + "b" * 20 + "cc"]), 0.2, 0)
    assert [sample.label for sample in split.known_writer_samples] == [*"aabbbb"]
    assert [len(samples) for samples in split.train.classes] == [8, 16, 2]
    assert 'training samples of "c", as there are too few' in split.describe_validation()


def test_a_few_samples_are_all_trained_on_and_the_description_says_so():
    dataset = build_dataset([make_sample(c) for c in "aabb"])
    split = split_dataset(dataset, 0.2, 0)
    assert (split.train, split.reused_samples) == (dataset, dataset.samples)
    assert "too few" in split.describe_validation()


def test_samples_with_no_writer_are_validated_beside_named_writers():
    named = [make_sample(c, w) for c in "ab" for w in "vwxyz" * 4]
    split = split_dataset(build_dataset(named + [make_sample("mine") for _ in range(5)]), 0.2, 0)
    assert {sample.label for sample in split.new_writer_samples} == {"a", "b"}
    assert [sample.label for sample in split.known_writer_samples] == ["mine"]


def test_duplicates_do_not_leak_validation_data_into_training():
    samples, background = [make_sample(c) for c in "ab" * 10], make_background(100)
    dataset = build_dataset(
        samples + [replace(sample) for sample in samples], [background, replace(background)]
    )
    split = split_dataset(dataset, 0.2, 0)
    assert (len(split.train.samples), len(split.known_writer_samples)) == (16, 4)
    assert not set(list_points(split.background)) & set(list_points(split.final.background))


@pytest.mark.parametrize("seed", range(4))
def test_dominant_writer_is_never_held_out(seed):
    samples = [make_sample(c, w) for c in "ab" for w in ["main"] * 50 + ["friend", "other"]]
    assert len(split_dataset(build_dataset(samples), 0.2, seed).train.samples) >= 0.75 * len(samples)


@pytest.mark.parametrize("point_counts", [[100], [3, 90, 7], [50, 30, 20], [1] * 100])
def test_a_fifth_of_the_background_is_never_trained_on(point_counts):
    background = [make_background(point_count) for point_count in point_counts]
    split = split_dataset(build_dataset([make_sample(c) for c in "aabb"], background), 0.2, 0)
    assert split.train.background == split.final.background
    assert list_points(split.final.background) == list_points(background)[:80]
    assert list_points(split.background) == list_points(background)[80:]


def test_the_validation_background_is_by_the_validation_writer():
    samples = [make_sample(c, w) for c in "ab" for w in "vwxyz"]
    split = split_dataset(build_dataset(samples, [make_background(20, w) for w in "vwxyz"]), 0.2, 0)
    assert {r.writer for r in split.background} == {sample.writer for sample in split.new_writer_samples}


def test_train_and_final_datasets_keep_labelled_streams():
    stream = replace(make_background(100), gestures=(Gesture("a", 0, 9), Gesture("b", 50, 59)))
    split = split_dataset(build_dataset([stream, *(make_sample(c) for c in "ab" * 5)]), 0.2, 0)
    assert split.train.streams == split.final.streams == (stream,)
