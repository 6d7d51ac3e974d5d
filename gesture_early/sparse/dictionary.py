"""Labelled atoms that classify finished ink and learn from one sample. Needs only numpy."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.sparse.atoms import Atoms, make_atom_dtype, make_atoms
from gesture_early.sparse.calibration import MIN_CONFIDENCE, Calibration
from gesture_early.sparse.coding.matching import Matches, choose_batch_size, match_atoms
from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.coding.shortlists import compute_centroids, count_groups, sort_into_groups
from gesture_early.sparse.features import taps
from gesture_early.sparse.features.distortions import make_affine_copies
from gesture_early.sparse.features.measurements import normalize_rows
from gesture_early.sparse.features.projection import Projection, group_by_class
from gesture_early.sparse.features.supervectors import CONTACT_LENGTH, compute_supervectors, get_shape_length
from gesture_early.sparse.features.traces import POINT_COUNTS, Floats, Ink, Traces, Variant, make_traces
from gesture_early.sparse.reranking import rerank_matches
from gesture_early.sparse.threads import limit_blas_threads

_MIN_CLASS_ATOMS = 10
"""New samples are augmented with affine copies while their class has fewer atoms than this."""
_MIN_SPARE_CAPACITY = 1024

Sample = Recording | Iterable[ArrayLike]
"""A Recording, or strokes that are each a list of [x, y] or [x, y, t]."""


@dataclass(frozen=True)
class Candidate:
    label: str
    confidence: float
    residual: float
    """‖x - D_j β_j‖, where ‖x‖ = 1."""


@dataclass(frozen=True)
class Prediction:
    label: str
    """The top-ranked class, even if `rejected`."""
    confidence: float
    """The probability that `label` is correct, allowing for out-of-distribution samples."""
    rejected: bool
    fit: float
    """The cosine between the sample and its reconstruction by that class. Outliers are below `least_fit`."""
    candidates: tuple[Candidate, ...]
    """The `n_best` classes by increasing residual, unless DTW reranking of words changed the order."""


class Dictionary:
    """Starts empty. `fit_dictionary` builds a faster and more accurate one from many samples."""

    def __init__(
        self,
        variant: Variant = "character",
        coding: Coding | None = None,
        projection: Projection | None = None,
    ) -> None:
        if variant not in tuple(POINT_COUNTS):
            raise InputError(f"features must be one of {', '.join(POINT_COUNTS)}, got {variant!r}")
        self.variant: Variant = variant
        self.coding = coding or Coding()
        self.projection = projection
        self.calibration = Calibration.get_default(variant, projection is not None)
        vector_length = (len(projection.offset) if projection else get_shape_length(variant)) + CONTACT_LENGTH
        self._table = np.zeros(0, make_atom_dtype(vector_length, variant))
        self._count = self.group_count = 0
        self.class_sizes: dict[str, taps.ClassSize] = {}
        self.max_tap_displacement = 0.0

    @property
    def labels(self) -> tuple[str, ...]:
        """The class labels in insertion order, which is the order of the class indices."""
        return tuple(self.class_sizes)

    @property
    def atoms(self) -> Atoms:
        return self._table[: self._count]

    @atoms.setter
    def atoms(self, atoms: Atoms) -> None:
        self._table, self._count, self.group_count = self._table[:0], 0, 0
        self._append_atoms(atoms)

    def __len__(self) -> int:
        return self._count

    def add(self, label: str, strokes: Sample) -> None:
        """Adds one sample of a new or existing class. Invalid ink raises ValueError and changes nothing."""
        self.add_all([label], [strokes])

    def add_all(self, labels: Sequence[str], samples: Iterable[Sample]) -> None:
        """Adds all the samples, or none if any is invalid."""
        inks = [make_strokes(to_strokes(sample)) for sample in samples]  # checks a Recording's values too
        for label, strokes in zip(labels, inks, strict=True):
            if not isinstance(label, str) or not label:
                raise InputError(f"label must be a non-empty string, got {label!r}")
            if not strokes:
                raise InputError(f"no ink for label {label!r}: a sample must have at least 1 stroke, got 0")
        if not inks:
            return
        class_ids = {label: index for index, label in enumerate(dict.fromkeys([*self.class_sizes, *labels]))}
        classes = np.array([class_ids[label] for label in labels])
        atom_counts = np.bincount(np.concatenate([classes, self.atoms["class"]]))
        is_augmented = atom_counts[classes] < _MIN_CLASS_ATOMS
        traces, source_indices = self.resample_ink(inks), np.arange(len(inks))
        atoms = make_atoms(traces, self.variant, self.projection)
        if is_augmented.any() and self.variant == "character":  # word features are already deslanted
            copies, copied_indices = make_affine_copies(traces, source_indices[is_augmented])
            atoms = np.concatenate([atoms, make_atoms(copies, self.variant, self.projection)])
            source_indices = np.concatenate([source_indices, copied_indices])
        atoms["class"], atoms["extent"] = classes[source_indices], taps.measure_extents(inks)[source_indices]

        for members in group_by_class(classes):
            if labels[members[0]] not in self.class_sizes:
                self.class_sizes[labels[members[0]]] = taps.measure_class([inks[k] for k in members])
        self._append_atoms(atoms)
        self._update_tap_atoms(self._count - len(atoms))

    def group_atoms(self) -> None:
        """Reorders a large table into groups of similar atoms, so that a search can skip most groups."""
        if group_count := count_groups(self._count):
            self.atoms = self.atoms[sort_into_groups(self.atoms["vector"])]
            self.group_count = group_count

    def only(self, lexicon: Iterable[str]) -> Dictionary:
        """A copy restricted to the labels in `lexicon`. Raises InputError on an unknown label."""
        requested = dict.fromkeys([lexicon] if isinstance(lexicon, str) else lexicon)
        if not requested:
            raise InputError("lexicon must have at least 1 label, got 0")
        if unknown := [label for label in requested if label not in self.class_sizes]:
            raise InputError(f"lexicon must have only labels of the dictionary, got {unknown[0]!r}")
        class_mask = np.array([label in requested for label in self.class_sizes])
        subset = copy.copy(self)
        subset.class_sizes = {label: size for label, size in self.class_sizes.items() if label in requested}
        subset.atoms = self.atoms[class_mask[self.atoms["class"]]]
        subset.atoms["class"] = (class_mask.cumsum() - 1)[subset.atoms["class"]]
        return subset

    def classify(self, strokes: Sample, n_best: int = 3, lexicon: Iterable[str] | None = None) -> Prediction:
        """Classifies one sample, among the labels in `lexicon` if it is given.

        Raises ValueError if the ink is invalid or the dictionary is empty.
        """
        return self.classify_all([strokes], n_best, lexicon)[0]

    def classify_all(
        self, samples: Iterable[Sample], n_best: int = 3, lexicon: Iterable[str] | None = None
    ) -> list[Prediction]:
        """Classifies samples in batches, which is several times faster per sample than `classify`."""
        if lexicon is not None:
            return self.only(lexicon).classify_all(samples, n_best)
        labels, predictions = self.labels, []
        for matches in self.match_samples(samples):
            posteriors = self.calibration.compute_posteriors(matches.scores)
            fits = matches.fit
            posteriors *= self.calibration.estimate_inlier_probability(fits)[:, None]
            ranks = np.lexsort((-matches.nearest_cosines, -matches.scores))[:, : max(n_best, 1)]
            rows = np.arange(len(ranks))[:, None]
            residuals = np.sqrt(np.maximum(1 - matches.explained[rows, ranks], 0))
            columns = (ranks, posteriors[rows, ranks], residuals, fits)
            for ranked, confidences, residual, fit in zip(*(c.tolist() for c in columns), strict=True):
                best = tuple(map(Candidate, (labels[k] for k in ranked), confidences, residual, strict=True))
                rejected = confidences[0] < MIN_CONFIDENCE
                predictions.append(Prediction(best[0].label, confidences[0], rejected, fit, best[:n_best]))
        return predictions

    def match_samples(self, samples: Iterable[Sample]) -> Iterator[Matches]:
        """Yields the sparse codes and class residuals of `samples`, one batch at a time."""
        if not self._count:
            raise InputError("the dictionary is empty: add a sample first")
        remaining, chunk_size = iter(samples), self.batch_size
        while inks := list(map(to_strokes, islice(remaining, chunk_size))):
            traces = self.resample_ink(inks)
            with limit_blas_threads():  # excludes the yield, during which the caller's code runs
                matches = self.match_vectors(vectors := self._compute_vectors(traces, inks))
                if self.variant == "word" and self.coding.elastic:
                    matches = rerank_matches(matches, traces, vectors @ self._class_means.T, self.atoms)
            yield matches

    @property
    def batch_size(self) -> int:
        """The recommended number of vectors per `match_vectors` call."""
        return choose_batch_size(self._count, self.coding, self.group_count)

    def match_vectors(self, vectors: Floats) -> Matches:
        """Computes sparse codes and class residuals for the (sample, feature) output of `compute_vectors`."""
        atoms, classes = self.atoms["vector"], self.atoms["class"]
        return match_atoms(vectors, atoms, classes, len(self.class_sizes), self.coding, self._centroids)

    def compute_vectors(self, samples: Iterable[Sample]) -> Floats:
        """(sample, feature): the supervectors of one or more samples, in the space of the atoms."""
        inks = list(map(to_strokes, samples))
        return self._compute_vectors(self.resample_ink(inks), inks)

    def resample_ink(self, samples: Sequence[Ink]) -> Traces:
        """Resamples validated strokes to the point count of this dictionary's variant."""
        return make_traces(samples, self.variant)

    def save(self, path: str | Path) -> None:
        """Writes the dictionary atomically. Raises InputError if that would drop samples added to `path`."""
        from gesture_early.sparse.serialization import write_dictionary

        write_dictionary(Path(path), self)

    @staticmethod
    def load(path: str | Path) -> Dictionary:
        """Raises InputError if the file is not a dictionary. Never executes code from the file."""
        from gesture_early.sparse.serialization import read_dictionary

        return read_dictionary(Path(path))

    def _compute_vectors(self, traces: Traces, inks: Sequence[Ink]) -> Floats:
        """(sample, feature): the shape vectors, with tap vectors in the rows of taps."""
        vectors = compute_supervectors(traces, self.variant, self.projection)
        if self.max_tap_displacement or self._has_long_press:
            extents = taps.measure_extents(inks)
            is_tap = extents["travel"] <= self.max_tap_displacement
            press_weights = taps.compute_press_weights(extents[is_tap]) * self._has_long_press
            vectors[is_tap] = taps.make_tap_vectors(traces.contacts[is_tap], press_weights, vectors.shape[1])
        return vectors

    def _update_tap_atoms(self, first_new_index: int) -> None:
        """Rewrites the vectors of taps, in older atoms too: a larger class can reveal one as a tap class."""
        tap_classes, self.max_tap_displacement = taps.find_taps(list(self.class_sizes.values()))
        atoms = self.atoms
        may_be_tap = np.isin(atoms["class"], tap_classes)
        may_be_tap[first_new_index:] = True
        tap_indices = np.flatnonzero(may_be_tap & (atoms["extent"]["travel"] <= self.max_tap_displacement))
        vectors, press_weights = atoms["vector"], taps.compute_press_weights(atoms["extent"][tap_indices])
        contacts = atoms["contacts"][tap_indices]
        vectors[tap_indices] = taps.make_tap_vectors(contacts, press_weights, vectors.shape[1])

    @cached_property
    def _has_long_press(self) -> bool:
        """Whether any atom is a long press. If none is, the duration of a tap is ignored."""
        is_tap = self.atoms["extent"]["travel"] <= self.max_tap_displacement
        return bool(taps.compute_press_weights(self.atoms["extent"][is_tap]).any())

    @cached_property
    def _centroids(self) -> Floats | None:
        return compute_centroids(self.atoms["vector"], self.group_count) if self.group_count else None

    @cached_property
    def _class_means(self) -> Floats:
        vectors, groups = self.atoms["vector"], group_by_class(self.atoms["class"])
        return normalize_rows(np.array([vectors[members].sum(axis=0) for members in groups]))

    def _append_atoms(self, atoms: Atoms) -> None:
        """Appends to the table, growing it if necessary, and invalidates the cached properties."""
        end = self._count + len(atoms)
        if end > len(self._table):  # over-allocate, so that `add` rarely copies the table
            table = np.zeros(end + max(end // 8, _MIN_SPARE_CAPACITY), self._table.dtype)
            table[: self._count] = self.atoms
            self._table = table
        self._table[self._count : end] = atoms
        self._count = end
        for cached_name in ("_has_long_press", "_centroids", "_class_means"):
            vars(self).pop(cached_name, None)


def to_strokes(sample: Sample) -> Ink:
    """Returns (point, 3) strokes, or raises ValueError. For speed, a Recording's values are not checked."""
    if not isinstance(sample, Recording):
        return make_strokes(sample)
    for stroke in sample.strokes:
        if not isinstance(stroke, np.ndarray) or stroke.dtype != float or stroke.shape[1:] != (3,):
            return make_strokes(sample.strokes)
    return [stroke for stroke in sample.strokes if len(stroke)]
