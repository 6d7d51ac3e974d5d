"""The dictionary file: an uncompressed .npz of a JSON header and plain arrays."""

import io
import json
import reprlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from gesture_early.errors import InputError
from gesture_early.sparse.atoms import Atoms, make_atom_dtype
from gesture_early.sparse.calibration import Calibration
from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.coding.shortlists import GROUP_SIZE
from gesture_early.sparse.dictionary import Dictionary
from gesture_early.sparse.features.projection import Projection, group_by_class
from gesture_early.sparse.features.supervectors import get_shape_length
from gesture_early.sparse.features.taps import EXTENT_DTYPE, ClassSize, find_taps
from gesture_early.utils.atomic_write import FileKind, check_output, write_atomically
from gesture_early.utils.locks import is_device, lock_file

FORMAT = "gesture-early dictionary"
VERSION = 2
"""Atoms are valid only for the features that produced them, so a change of features also increments this."""
DICTIONARY = FileKind("a dictionary", rb"PK\x03\x04.{26}header\.npy")
_CORRUPTION_ERRORS = BadZipFile, ValueError, LookupError, TypeError, EOFError, RuntimeError, OverflowError


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    """Raises InputError if `path` is a dictionary with added samples that `dictionary` lacks."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "features": dictionary.variant,
        "coding": asdict(dictionary.coding),
        "calibration": asdict(dictionary.calibration),
        "groups": dictionary.group_count,
        "classes": [{"label": label, **asdict(size)} for label, size in dictionary.class_sizes.items()],
    }
    projection = asdict(dictionary.projection) if dictionary.projection else {}
    content = io.BytesIO()
    header_bytes = np.frombuffer(json.dumps(header, default=np.generic.item).encode(), np.uint8)
    np.savez(content, allow_pickle=False, header=header_bytes, atoms=dictionary.atoms, **projection)
    with lock_file(path):
        check_output(path, DICTIONARY)
        if not is_device(path) and path.exists() and path.stat().st_size:
            _check_replacement(path, read_dictionary(path), dictionary)
        write_atomically(path, content.getvalue())


def _check_replacement(path: Path, old: Dictionary, new: Dictionary) -> None:
    """Raises InputError if `new` lacks atoms of `old`. A new fit may drop fitted (reproducible) atoms."""
    is_fitted = not new.atoms["is_added"].all()
    protected = _identify_atoms(old, old.atoms[old.atoms["is_added"]] if is_fitted else old.atoms)
    if protected and (missing := protected - _identify_atoms(new, new.atoms)):
        labels = sorted({label for label, *_ in missing})
        cause = f"{path}: has samples of {reprlib.repr(labels)} that the new dictionary lacks"
        remedy = "load it and add to it, write to another path, or delete it first"
        raise InputError(f"{cause}, so it was not replaced; {remedy}")


def _identify_atoms(dictionary: Dictionary, atoms: Atoms) -> set[tuple[str, bytes, object]]:
    """Each atom's (label, sketch, extent). Excludes the vector, which adding other atoms may change."""
    labels = dictionary.labels
    rows = zip(atoms["class"], atoms["sketch"], atoms["extent"].tolist(), strict=True)
    return {(labels[index], sketch.tobytes(), extent) for index, sketch, extent in rows}


def read_dictionary(path: Path) -> Dictionary:
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                header = json.loads(_read_array(archive, "header").tobytes())
                format_name = header["format"]
                _require(format_name == FORMAT, f"format must be {FORMAT!r}, got {format_name!r:.40}")
                if header["version"] in range(1, VERSION + 1):
                    return _parse_archive(header, archive)
        except _CORRUPTION_ERRORS as error:
            raise InputError(f"{path}: not a dictionary from `sparse fit`, or corrupt: {error}") from None
        except (MemoryError, OSError) as error:
            raise InputError(f"{path}: cannot load the dictionary: {str(error) or 'out of memory'}") from None
    cause = f"{path}: the dictionary has format version {header['version']}"
    raise InputError(f"{cause}, and this gesture-early reads up to version {VERSION}. Upgrade gesture-early.")


def _parse_archive(header: dict[str, Any], archive: ZipFile) -> Dictionary:
    """Validates the header and the arrays, and migrates version 1. Raises ValueError on invalid content."""
    coding = Coding(**{"elastic": False, **header["coding"]})  # version 1 had no DTW reranking
    variant, projection = header["features"], None
    if "matrix.npy" in archive.namelist():
        projection = Projection(_read_array(archive, "matrix"), _read_array(archive, "offset"))
        shape = get_shape_length(variant), len(projection.offset)
        for array, expected in (projection.matrix, shape), (projection.offset, shape[1:]):
            is_finite = array.dtype == np.float32 and np.isfinite(array).all()
            message = f"projection must be finite float32 {expected}, got {array.dtype} {array.shape}"
            _require(is_finite and array.shape == expected, message)
    dictionary = Dictionary(variant, coding, projection)

    for entry in header["classes"]:
        label, travel, jitter = entry["label"], float(entry["travel"]), float(entry.get("jitter_travel", 0))
        is_valid = isinstance(label, str) and 0 <= travel < np.inf and 0 <= jitter < np.inf
        _require(is_valid, "each class must have a string label, and a finite travel and jitter_travel >= 0")
        dictionary.class_sizes[label] = ClassSize(travel, bool(entry["coarse"]), jitter)
    _, dictionary.max_tap_displacement = find_taps(list(dictionary.class_sizes.values()))
    dictionary.atoms = _validate_atoms(_read_array(archive, "atoms"), dictionary, header["version"])

    calibration = Calibration(**{name: float(value) for name, value in dict(header["calibration"]).items()})
    _require(0 < calibration.sharpness < 1e6, f"sharpness must be in (0, 1e6), got {calibration.sharpness}")
    _require(0 <= calibration.least_fit < 1, f"least_fit must be in [0, 1), got {calibration.least_fit}")
    group_count, max_count = header.get("groups", 0), len(dictionary) // GROUP_SIZE
    is_valid = type(group_count) is int and 0 <= group_count <= max_count
    _require(is_valid, f"groups must be an integer in [0, {max_count}], got {group_count!r:.40}")
    dictionary.calibration, dictionary.group_count = calibration, group_count
    return dictionary


def _validate_atoms(atoms: Atoms, dictionary: Dictionary, version: int) -> Atoms:
    """Returns `atoms` in the current format. Raises ValueError unless they fit `dictionary`."""
    variant, class_count = dictionary.variant, len(dictionary.labels)
    dtype = make_atom_dtype(dictionary.atoms["vector"].shape[1], variant, version)
    is_valid = atoms.ndim == 1 and atoms.dtype == dtype
    _require(is_valid, f"atoms must be {variant} records, got {atoms.dtype!s:.40} {atoms.shape}")
    is_valid = np.array_equal(np.unique(atoms["class"]), np.arange(class_count))
    _require(is_valid, f"the atoms' classes must be exactly range({class_count})")
    if version == 1:
        atoms = _migrate_v1_atoms(atoms, dictionary)
    is_valid = all(np.isfinite(atoms["extent"][name]).all() for name in EXTENT_DTYPE.names or ())
    _require(is_valid, "atom extents must be finite")
    max_squared_norm = np.einsum("ij,ij->i", atoms["vector"], atoms["vector"]).max(initial=0)
    _require(max_squared_norm < 1.01, f"atom norms must be <= 1, got {max_squared_norm**0.5}")
    return atoms


def _migrate_v1_atoms(old: Atoms, dictionary: Dictionary) -> Atoms:
    """Fills in `extent` from the class sizes and infers `is_added`, neither of which version 1 stored.

    Version 1 treated an atom as enrolled if its class had under 20 atoms, or if it was among the newest 15
    and dissimilar to all the older ones. The same rule sets `is_added`.
    """
    atoms = np.zeros(len(old), dictionary.atoms.dtype)
    atoms[list(old.dtype.names or ())] = old
    for members, size in zip(group_by_class(old["class"]), dictionary.class_sizes.values(), strict=False):
        atoms["extent"]["travel"][members] = size.travel
        newest, older = (members, members[:0]) if len(members) < 20 else (members[-15:], members[:-15])
        similarity = old["vector"][newest] @ old["vector"][older].T
        atoms["is_added"][newest] = similarity.max(axis=1, initial=0) < 0.7
    return atoms


def _read_array(archive: ZipFile, name: str) -> Atoms:
    member = archive.getinfo(f"{name}.npy")
    # Rejecting compression bounds the memory use by the file size.
    _require(member.compress_type == ZIP_STORED, f"{name}.npy must not be compressed")
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
