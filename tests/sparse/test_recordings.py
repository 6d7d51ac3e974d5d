"""A Recording that a caller builds may hold any strokes that `make_strokes` accepts."""

from dataclasses import replace

import numpy as np
import pytest

from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.sparse import SparseClassifier, fit_dictionary


@pytest.mark.parametrize(
    "convert",
    [
        lambda strokes: [stroke.tolist() for stroke in strokes],
        lambda strokes: [stroke[:, :2].tolist() for stroke in strokes],
        lambda strokes: tuple(stroke[:, :2] for stroke in strokes),
        lambda strokes: tuple(stroke.astype(int) for stroke in strokes),
        lambda strokes: (*strokes, np.zeros((0, 3))),
    ],
    ids=["lists", "untimed lists", "two columns", "integers", "empty stroke"],
)
def test_unconverted_strokes_give_the_same_predictions(make_samples, convert):
    samples = [replace(sample, strokes=tuple(map(np.rint, sample.strokes))) for sample in make_samples(3)]
    unconverted = [replace(sample, strokes=convert(sample.strokes)) for sample in samples]

    def predict_all(recordings):
        dictionary = fit_dictionary(recordings[:10])
        dictionary.add("new", recordings[14])
        classifier = SparseClassifier().fit(recordings[:5], range(5)).partial_fit(recordings[5:10], range(5))
        return dictionary.classify_all(recordings), classifier.predict_proba(recordings).tolist()

    assert predict_all(unconverted) == predict_all(samples)


@pytest.mark.parametrize("stroke", [[0, 1], [[0, 1, 2, 3]], np.full((2, 3), np.nan)])
def test_invalid_recording_is_not_learnt(make_samples, stroke):
    invalid, dictionary = Recording((stroke,), "invalid"), fit_dictionary(make_samples(1))
    with pytest.raises(InputError, match="sample 6: stroke 1"):
        fit_dictionary([*make_samples(1), invalid])
    with pytest.raises(ValueError, match="stroke 1"):
        dictionary.add("invalid", invalid)
    assert "invalid" not in dictionary.labels
