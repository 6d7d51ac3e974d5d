import json
import zipfile

import numpy as np
import pytest

from gesture_early.errors import InputError
from gesture_early.recognizer import Recognizer
from gesture_early.sparse import Coding, Dictionary, fit_dictionary


@pytest.fixture
def path(make_samples, tmp_path):
    fit_dictionary(make_samples(1)).save(tmp_path / "shapes.npz")
    return tmp_path / "shapes.npz"


def rewrite_archive(path, header=(), save=np.savez, **arrays):
    with np.load(path) as stored:
        text = json.dumps(json.loads(stored["header"].tobytes()) | dict(header))
        arrays = {**stored, "header": np.frombuffer(text.encode(), np.uint8), **arrays}
    save(path, **arrays)


def test_a_loaded_dictionary_predicts_the_same(make_samples, tmp_path):
    dictionary = fit_dictionary(make_samples(2), coding=Coding("lars", np.int64(5)))
    dictionary.add("ñ\n</b>\0", [[[0, 0], [0, 90]]])
    dictionary.save(tmp_path / "any name")
    loaded, samples = Dictionary.load(tmp_path / "any name"), [s.strokes for s in make_samples(2, seed=1)]
    assert (loaded.labels, loaded.coding) == (dictionary.labels, dictionary.coding)
    assert loaded.classify_all(samples) == dictionary.classify_all(samples)


def test_an_empty_dictionary_can_be_saved(tmp_path):
    Dictionary("word").save(tmp_path / "empty")
    loaded = Dictionary.load(tmp_path / "empty")
    assert (loaded.variant, len(loaded)) == ("word", 0)


def test_features_match_the_format_version(make_samples):
    """A failure invalidates stored dictionaries: increment serialization.VERSION, then update `expected`."""
    samples = [sample.strokes for sample in make_samples(1, labels=("clockwise", "cross"))]
    for variant, expected in {"character": [0.3144, -0.1957], "word": [-0.5655, -0.1613]}.items():
        vectors = Dictionary(variant).compute_vectors(samples)
        np.testing.assert_allclose(vectors @ np.cos(np.arange(vectors.shape[1]) ** 2), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": {"version": 3}}, "format version 3"),
        ({"header": {"classes": []}}, r"classes must be exactly range\(0\)"),
        ({"header": {"groups": 40}}, r"groups must be an integer in \[0, 0\], got 40"),
        ({"header": {"features": "kanji"}}, "corrupt"),
        ({"header": {"coding": {"sparsity": 10**9}}}, "sparsity must be"),
        ({"header": {"calibration": {"sharpness": 1, "least_fit": 1}}}, "least_fit must be in .*, got 1"),
        ({"atoms": np.zeros(3)}, "atoms must be character records, got float64"),
        ({"atoms": np.array([{"needs": "pickle"}])}, "allow_pickle=False"),
        ({"matrix": np.zeros((2, 2)), "offset": np.zeros(2)}, "projection"),
        ({"save": np.savez_compressed}, "compressed"),
    ],
)
def test_invalid_file_error_gives_path_and_cause(path, change, message):
    rewrite_archive(path, **change)
    with pytest.raises(InputError, match=rf"shapes\.npz: .*{message}"):
        Dictionary.load(path)


def test_truncated_or_corrupt_file_is_rejected(path):
    content = path.read_bytes()
    middle = len(content) // 2
    for corrupt in (b"", b"{}", content[:middle], content[:middle] + b"oops" + content[middle + 4 :]):
        path.write_bytes(corrupt)
        with pytest.raises(InputError, match="corrupt"):
            Dictionary.load(path)


def test_save_dictionary_does_not_drop_samples_that_it_did_not_load(make_samples, tmp_path):
    path, (first, second, third) = tmp_path / "user.dict", make_samples(3, labels=["zed"])
    writer = Recognizer()
    writer.learn("zed", first)
    writer.save_dictionary(path)
    outdated = Recognizer(dictionary=path)
    writer.learn("zed", second)
    writer.save_dictionary(path)
    expected = path.read_bytes()
    for recognizer in (Recognizer(), outdated):
        recognizer.learn("zed", third)
        with pytest.raises(InputError, match=r"has samples of \['zed'\]"):
            recognizer.save_dictionary(path)
    assert path.read_bytes() == expected

    reloaded = Recognizer(dictionary=path)
    reloaded.learn("new", third)
    reloaded.save_dictionary(path)
    assert Dictionary.load(path).labels == ("zed", "new")


def test_a_fitted_dictionary_is_replaced_only_by_another_fit(make_samples, path):
    with pytest.raises(InputError, match="has samples of"):
        Recognizer().save_dictionary(path)
    fit_dictionary(make_samples(1, labels=["zed", "check"])).save(path)
    assert set(Dictionary.load(path).labels) == {"zed", "check"}


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (MemoryError("Unable to allocate 8 GiB"), "Unable to allocate 8 GiB"),
        (OSError(5, "Input/output error"), "Input/output error"),
        (OverflowError("int too large"), "corrupt: int too large"),
    ],
)
def test_read_failure_gives_its_cause(path, monkeypatch, error, message):
    def raise_error(*arguments):
        raise error

    monkeypatch.setattr(zipfile.ZipFile, "open", raise_error)
    with pytest.raises(InputError, match=rf"shapes\.npz: .*{message}"):
        Dictionary.load(path)
