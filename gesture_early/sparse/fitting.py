"""Builds a dictionary from many samples: its projection, its atoms and its calibration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from gesture_early.data.recording import Recording, extract_gestures, make_strokes
from gesture_early.data.splits import Splitter
from gesture_early.errors import InputError, require_extra
from gesture_early.sparse.coding.ksvd import learn_atoms
from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.dictionary import Dictionary
from gesture_early.sparse.features.distortions import generate_background, warp_words
from gesture_early.sparse.features.projection import Projection, group_by_class, learn_projection
from gesture_early.sparse.features.supervectors import choose_variant, compute_supervectors
from gesture_early.sparse.features.traces import Variant, make_traces
from gesture_early.sparse.threads import limit_blas_threads

_MIN_PROJECTION_SAMPLES = 1000
_MAX_PROJECTION_SAMPLES = 16_000
_MAX_CALIBRATION_SAMPLES = 10_000
_MAX_VALIDATION_SAMPLES = 2000
_VALIDATION_FRACTION = 0.2
_BACKGROUND_COUNT = 1500


@limit_blas_threads()
def fit_dictionary(
    samples: Sequence[Recording],
    features: Variant | Literal["auto"] = "auto",
    coding: Coding | None = None,
    atoms_per_class: int | None = None,
    seed: int = 0,
) -> Dictionary:
    """Fits a calibrated dictionary: one atom per sample, or `atoms_per_class` K-SVD atoms per class."""
    samples = validate_samples(samples)
    if atoms_per_class is not None and atoms_per_class < 1:
        raise InputError(f"atoms_per_class must be at least 1, got {atoms_per_class}")
    variant = choose_variant([sample.strokes for sample in samples]) if features == "auto" else features
    rng = np.random.default_rng(seed)

    def build_dictionary(subset: Sequence[Recording]) -> Dictionary:
        projection = None
        if len(samples) >= _MIN_PROJECTION_SAMPLES:
            projection = _fit_projection(_select_subset(subset, _MAX_PROJECTION_SAMPLES, rng), variant, rng)
        dictionary = Dictionary(variant, coding, projection)
        dictionary.add_all([str(sample.label) for sample in subset], subset)
        if atoms_per_class is not None:
            compress_atoms(dictionary, atoms_per_class, seed)
        dictionary.atoms["is_added"] = False
        if variant == "character":  # a group of words would mix too many classes for a useful centroid
            dictionary.group_atoms()
        return dictionary

    dictionary = build_dictionary(samples)
    # The projection overfits its training samples, so calibration uses an auxiliary dictionary.
    training, validation = Splitter(samples, seed).split_by_fraction(_VALIDATION_FRACTION)
    if validation:
        auxiliary = build_dictionary(_select_subset(training, _MAX_CALIBRATION_SAMPLES, rng))
        class_ids = {label: index for index, label in enumerate(auxiliary.labels)}
        known = [sample for sample in validation if sample.label in class_ids]
        known = _select_subset(known, _MAX_VALIDATION_SAMPLES, rng)
        if matches := list(auxiliary.match_samples(known)):
            scores = np.concatenate([batch.scores for batch in matches])
            fits = np.concatenate([batch.fit for batch in matches])
            true_classes = np.array([class_ids[str(sample.label)] for sample in known])
            dictionary.calibration = dictionary.calibration.fit_parameters(scores, fits, true_classes)
    return dictionary


def extract_samples(recordings: Sequence[Recording], label: str | None = None) -> list[Recording]:
    """Returns the samples, and the gestures cropped from labelled streams. `label` overrides every label."""
    samples = []
    for recording in recordings:
        if recording.gestures is None and recording.transcript is not None:
            cause = f"{recording.source or 'a stream'}: expected gesture bounds, got only a transcript"
            raise InputError(f"{cause}; compute them with `gesture-early data align` first")
        samples += [recording] if recording.gestures is None else extract_gestures(recording)
    return samples if label is None else [replace(sample, label=label) for sample in samples]


def validate_samples(samples: Sequence[Recording]) -> list[Recording]:
    """Returns `samples` with (point, 3) strokes. Raises InputError unless each has a label and valid ink."""
    if not samples:
        raise InputError("there are no labelled samples")
    validated = []
    for number, sample in enumerate(samples, 1):
        try:
            strokes = make_strokes(sample.strokes)
            if not sample.label or not strokes:
                raise ValueError(f"the sample has no {'ink' if sample.label else 'label'}")
        except ValueError as error:
            raise InputError(f"{sample.source or f'sample {number}'}: {error}") from None
        validated.append(replace(sample, strokes=strokes))
    return validated


def add_samples(dictionary: Dictionary, samples: Sequence[Recording]) -> None:
    samples = validate_samples(samples)
    dictionary.add_all([str(sample.label) for sample in samples], samples)


def compress_atoms(dictionary: Dictionary, atoms_per_class: int, seed: int = 0) -> None:
    """Replaces each class's atoms in place with at most `atoms_per_class` atoms learnt by K-SVD."""
    parts = []
    for members in group_by_class(dictionary.atoms["class"]):
        exemplars = dictionary.atoms[members]
        vectors = np.ascontiguousarray(exemplars["vector"])
        learnt_vectors = learn_atoms(vectors, atoms_per_class, seed=seed)
        atoms = exemplars[(learnt_vectors @ vectors.T).argmax(axis=1)]  # reuse the nearest sample's sketch
        atoms["vector"] = learnt_vectors
        parts.append(atoms)
    dictionary.atoms = np.concatenate(parts)


def _fit_projection(samples: Sequence[Recording], variant: Variant, rng: np.random.Generator) -> Projection:
    require_extra("sparse", f"Fitting {_MIN_PROJECTION_SAMPLES} samples or more")
    traces = make_traces([sample.strokes for sample in samples], variant)
    _, classes = np.unique([str(sample.label) for sample in samples], return_inverse=True)
    vectors = compute_supervectors(traces, variant)
    if variant == "word":  # augment: few writers per class underestimate writer variance
        vectors = np.concatenate([vectors, compute_supervectors(warp_words(traces, rng), variant)])
        return learn_projection(vectors, np.tile(classes, 2), vectors[:0], variant)
    background = make_traces(generate_background(_BACKGROUND_COUNT, rng), variant)
    return learn_projection(vectors, classes, compute_supervectors(background, variant), variant)


def _select_subset(samples: Sequence[Recording], count: int, rng: np.random.Generator) -> list[Recording]:
    """At most `count` random samples, in their original order."""
    return [samples[k] for k in np.sort(rng.permutation(len(samples))[:count])]
