"""The poster's two baselines. Each is fitted on samples and returns a prediction function."""

from collections.abc import Callable

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.svm import SVC

from gesture_early.data.recording import Recording
from gesture_early.sparse import Dictionary
from gesture_early.sparse.features import measurements as f
from gesture_early.sparse.features.traces import Floats

Predictor = Callable[[list[Recording]], list[str]]

HMM_SAMPLES_PER_CLASS = 100
_HMM_FRAME_COUNTS = {"character": 24, "word": 96}
_HMM_STATE_COUNTS = {"character": 12, "word": 32}


def fit_svm(training: list[Recording], dictionary: Dictionary) -> Predictor:
    """Fits an RBF support vector machine on the dictionary's supervectors."""

    svm = SVC(C=10, cache_size=1000).fit(
        dictionary.compute_vectors(training), [sample.label for sample in training]
    )
    return lambda samples: list(svm.predict(dictionary.compute_vectors(samples)))


def fit_hmm(training: list[Recording], dictionary: Dictionary) -> Predictor:
    """Fits one left-to-right Gaussian HMM per class, on position, direction, curvature and pen state."""
    state_count = _HMM_STATE_COUNTS[dictionary.variant]

    def compute_frames(samples: list[Recording]) -> Floats:
        traces = dictionary.resample_ink([sample.strokes for sample in samples])
        points = f.normalize_moments(f.smooth_path(traces.points), traces.pen_down, stretch=0.8)
        headings = f.normalize_steps(f.compute_steps(points))
        channels = [
            f.compute_midpoints(points),
            headings,
            *f.compute_turns(headings),
            traces.pen_down[:, None],
        ]
        pooled = f.pool_sequence(
            np.concatenate(channels, axis=1), _HMM_FRAME_COUNTS[dictionary.variant], width=0.3
        )
        return pooled.transpose(0, 2, 1).astype(float)

    models, rng = {}, np.random.default_rng(0)
    for label in dictionary.labels:
        members = [sample for sample in training if sample.label == label]
        sequences = compute_frames(
            [members[k] for k in rng.permutation(len(members))[:HMM_SAMPLES_PER_CLASS]]
        )
        count, length, width = sequences.shape
        # The priors give an unvisited state a nonzero variance and outgoing transitions.
        transitions = np.eye(state_count) + np.eye(state_count, k=1) + np.eye(state_count, k=2) / 4
        priors = {"covars_prior": 0.02 * count, "means_weight": 1e-3, "transmat_prior": 1 + transitions / 10}
        model = GaussianHMM(state_count, n_iter=3, params="tmc", init_params="", **priors)
        segments = np.array_split(sequences, state_count, axis=1)
        model.startprob_, model.transmat_ = (
            np.eye(state_count)[0],
            transitions / transitions.sum(axis=1, keepdims=True),
        )
        model.means_ = np.array([segment.mean(axis=(0, 1)) for segment in segments])
        model.covars_ = np.array([segment.var(axis=(0, 1)) + 0.02 for segment in segments])
        models[label] = model.fit(sequences.reshape(-1, width), [length] * count)

    def predict_labels(samples: list[Recording]) -> list[str]:
        return [
            max(models, key=lambda label: models[label].score(sequence))
            for sequence in compute_frames(samples)
        ]

    return predict_labels
