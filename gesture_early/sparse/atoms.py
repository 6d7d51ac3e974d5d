"""The atom table: a structured array with the same layout in memory and on disk."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gesture_early.sparse.features.projection import Projection
from gesture_early.sparse.features.supervectors import compute_supervectors
from gesture_early.sparse.features.taps import EXTENT_DTYPE
from gesture_early.sparse.features.traces import POINT_COUNTS, Floats, Traces, Variant

Atoms = NDArray[Any]
_SKETCH_SCALE = 127


def make_atom_dtype(vector_length: int, variant: Variant, version: int = 2) -> np.dtype[Any]:
    """The record dtype of file format `version`.

    `contacts`: as in Traces. `sketch`: int8 rows of x, y and pen-down fraction, for plotting and DTW.
    `is_added`: False for the atoms that `fit_dictionary` created.
    """
    fields: list[tuple[Any, ...]] = [("vector", "<f4", (vector_length,)), ("class", "<i4")]
    fields += [("contacts", "u1", (2,)), ("sketch", "i1", (3, POINT_COUNTS[variant]))]
    if version > 1:
        fields += [("is_added", "?"), ("extent", EXTENT_DTYPE)]
    return np.dtype(fields, align=True)


def make_atoms(traces: Traces, variant: Variant, projection: Projection | None) -> Atoms:
    """One record per sample, with `is_added` set. The caller fills in `class` and `extent`."""
    vectors = compute_supervectors(traces, variant, projection)
    atoms = np.zeros(len(vectors), make_atom_dtype(vectors.shape[1], variant))
    atoms["vector"], atoms["contacts"], atoms["is_added"] = vectors, np.minimum(traces.contacts, 255), True
    low, high = traces.points.min(axis=2, keepdims=True), traces.points.max(axis=2, keepdims=True)
    box_size = (high - low).max(axis=1, keepdims=True) + 1e-9
    atoms["sketch"][:, :2] = np.rint((2 * traces.points - low - high) / box_size * _SKETCH_SCALE)
    atoms["sketch"][:, 2, 1:] = np.rint(traces.pen_down * _SKETCH_SCALE)
    return atoms


def decode_sketches(atoms: Atoms) -> Floats:
    """(atom, 3, point): x and y in [-1, 1], and the pen-down fraction of the step before each point."""
    return atoms["sketch"] / _SKETCH_SCALE
