import numpy as np
import pytest

from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.sparse import Coding, Dictionary, fit_dictionary
from gesture_early.sparse.calibration import Calibration
from gesture_early.sparse.coding import shortlists
from gesture_early.sparse.coding.ksvd import learn_atoms
from gesture_early.sparse.coding.matching import match_atoms
from gesture_early.sparse.evaluation import evaluate
from gesture_early.sparse.features.distortions import generate_background
from gesture_early.sparse.features.measurements import normalize_rows
from gesture_early.sparse.fitting import add_samples, extract_samples
from gesture_early.sparse.reranking import align_frames


def test_projected_dictionary_accepts_new_classes(make_samples, outliers, tmp_path):
    fit_dictionary(make_samples(250, labels=("clockwise", "anticlockwise", "check", "cross"))).save(
        tmp_path / "d"
    )
    dictionary = Dictionary.load(tmp_path / "d")
    assert dictionary.atoms["vector"].shape == (1000, 256)
    assert sum(prediction.rejected for prediction in dictionary.classify_all(outliers)) >= 36

    test = make_samples(10, seed=1)
    before = evaluate(dictionary, test)
    assert (before.of_unknown_classes, before.error_percent, before.rejected_percent) == (10, 20, 20)
    dictionary.add("zed", make_samples(1, seed=2, labels=["zed"])[0].strokes)
    after = evaluate(dictionary, test)
    assert (after.error_percent, after.rejected_percent) == (0, 0)

    pinch = [np.linspace([0, 0, 0], [80, 0, 90], 9), np.linspace([200, 0, 0], [120, 0, 90], 9)]
    spread = [np.linspace([80, 0, 0], [0, 0, 90], 9), np.linspace([120, 0, 0], [200, 0, 90], 9)]
    dictionary.add("pinch", pinch)
    assert dictionary.classify(spread).rejected
    assert dictionary.classify(pinch).label == "pinch"


def test_projected_background_has_near_zero_mean(make_samples):
    dictionary = fit_dictionary(make_samples(200))
    background = dictionary.compute_vectors(generate_background(500, np.random.default_rng(1)))
    assert np.linalg.norm(background.mean(axis=0)) < 0.15


def test_word_features_are_chosen_for_words(make_samples):
    rng = np.random.default_rng(0)

    def make_word(heights):
        y = np.ravel([[0, -height] for height in heights]) * rng.uniform(0.9, 1.1, 2 * len(heights))
        x = rng.uniform(0.4, 0.6, len(y)).cumsum() - rng.uniform(0, 0.4) * y
        return Recording(make_strokes([np.column_stack([x, y])]), str(heights))

    words = [(2, 1, 1, 1, 1, 2, 1), (1, 1, 2, 2, 1, 1, 1), (1, 1, 1, 1, 1, 1, 2)]
    dictionary = fit_dictionary([make_word(word) for word in words * 2])
    assert dictionary.variant == "word"
    assert evaluate(dictionary, [make_word(word) for word in words * 5]).error_percent == 0
    assert fit_dictionary(make_samples(2)).variant == "character"


def test_k_svd_recovers_the_generating_atoms():
    rng = np.random.default_rng(0)
    true_atoms = normalize_rows(rng.normal(size=(8, 30)))
    pairs = np.array([rng.permutation(8)[:2] for _ in range(400)])
    signals = normalize_rows((rng.uniform(0.3, 1, (400, 1, 2)) @ true_atoms[pairs])[:, 0])
    assert (true_atoms @ signals[:8].T).max(axis=1).mean() < 0.8
    assert (true_atoms @ learn_atoms(signals, 8, sparsity=2, iteration_count=30).T).max(axis=1).mean() > 0.95


def test_atoms_per_class_limits_size_with_duplicate_samples(make_samples):
    samples = make_samples(15, labels=("check", "zed", "clockwise")) + make_samples(1, labels=["cross"]) * 15
    dictionary = fit_dictionary(samples, atoms_per_class=4)
    assert len(dictionary) == 16
    np.testing.assert_allclose(np.linalg.norm(dictionary.atoms["vector"], axis=1), 1, atol=1e-4)
    assert evaluate(dictionary, make_samples(5, seed=1, labels=dictionary.labels)).error_percent == 0


@pytest.mark.parametrize("solver", ["omp", "lars"])
def test_residuals_match_the_code_over_the_shortlist(solver):
    rng = np.random.default_rng(0)
    atoms, vectors = (normalize_rows(rng.normal(size=(n, 16)).astype(np.float32)) for n in (1211, 20))
    vectors[0] = atoms[-1]
    classes = np.arange(len(atoms)) % 3
    matches = match_atoms(vectors, atoms, classes, 3, Coding(solver, 5, shortlist=10))
    codes = np.einsum("ij,ijk->ik", matches.codes.weights, np.eye(len(atoms))[matches.codes.atoms])
    for code, nearest in zip(codes, np.argsort(-vectors @ atoms.T)[:, :10], strict=True):
        assert code[nearest[0]] != 0
        assert set(np.flatnonzero(code)) <= set(nearest)
    for k in range(3):
        residuals = ((vectors - codes[:, classes == k] @ atoms[classes == k]) ** 2).sum(axis=1)
        np.testing.assert_allclose(1 - matches.explained[:, k], residuals, atol=1e-4)


@pytest.mark.parametrize("count", [1, 40])
def test_group_search_finds_nearest_and_appended_atoms(count):
    rng = np.random.default_rng(0)
    clusters = 3 * rng.normal(size=(25, 16))
    atoms = normalize_rows((clusters[np.arange(4000) % 25] + rng.normal(size=(4000, 16))).astype(np.float32))
    order, group_count = shortlists.sort_into_groups(atoms[:3900]), shortlists.count_groups(3900)
    assert sorted(order) == list(range(3900))
    assert shortlists.count_searched_atoms(4000, group_count) < 2000
    atoms[:3900] = atoms[order]
    signals = atoms[::-100][:count]
    indices, similarities = shortlists.search_groups(
        signals, atoms, shortlists.compute_centroids(atoms, group_count), 8
    )
    exact = signals @ atoms.T
    np.testing.assert_allclose(similarities, np.take_along_axis(exact, indices, axis=1), atol=1e-5)
    assert np.mean(similarities >= np.sort(exact)[:, -8, None] - 1e-5) > 0.97
    assert 3999 in indices[0]


def test_group_search_finds_outliers():
    rng = np.random.default_rng(0)
    clusters = rng.normal(size=(100, 64)).repeat(90, axis=0)
    outliers = normalize_rows(rng.normal(size=(300, 64)))
    atoms = np.concatenate([normalize_rows(rng.normal(clusters, 0.3)), outliers])
    atoms = atoms[shortlists.sort_into_groups(atoms)]
    centroids = shortlists.compute_centroids(atoms, shortlists.count_groups(len(atoms)))
    _, similarities = shortlists.search_groups(outliers, atoms, centroids, 1)
    assert np.mean(similarities > 0.999) > 0.98


def test_grouped_dictionary_supports_add_save_and_lexicon(make_samples, tmp_path):
    dictionary, test = Dictionary(), make_samples(3, seed=1)
    add_samples(dictionary, make_samples(950, labels=("clockwise", "anticlockwise", "check", "cross")))
    before = dictionary.atoms["class"].copy()
    dictionary.group_atoms()
    assert (dictionary.atoms["class"] != before).any()
    dictionary.add("zed", make_samples(1, labels=["zed"])[0])
    dictionary.save(tmp_path / "d")
    predictions = Dictionary.load(tmp_path / "d").classify_all(test)
    assert predictions == dictionary.classify_all(test)
    assert [prediction.label for prediction in predictions] == [sample.label for sample in test]
    assert dictionary.classify(test[2], lexicon=["zed", "check"]).label == "check"


def test_dtw_cost_tolerates_spacing_but_not_reordering():
    letters = np.eye(4, dtype=np.float32)
    word, spaced, swapped = (
        letters[order].repeat(counts, axis=0)
        for order, counts in [([0, 1, 2, 3], 10), ([0, 1, 2, 3], [15, 12, 7, 6]), ([0, 2, 1, 3], 10)]
    )
    same_cost, spaced_cost, swapped_cost = align_frames(word, np.stack([word, spaced, swapped]))
    assert same_cost == 0 < spaced_cost < 0.05 < 0.25 < swapped_cost


def test_reranking_reduces_errors_on_unevenly_spaced_words():
    rng = np.random.default_rng(0)
    words = {"".join(map(str, rng.choice([1, 1, 2], 9))) for _ in range(20)}

    def make_word(word):
        y = np.ravel([[0, -int(height)] for height in word]) * rng.uniform(0.85, 1.15, 2 * len(word))
        x = rng.lognormal(-0.7, 0.5, len(y)).cumsum()
        return Recording(make_strokes([np.column_stack([x, y])]), word)

    samples, test = ([make_word(word) for word in sorted(words) * count] for count in (1, 5))
    baseline_error, reranked_error = (
        evaluate(fit_dictionary(samples, "word", Coding(elastic=elastic)), test).error_percent
        for elastic in (False, True)
    )
    assert reranked_error < 0.7 * baseline_error


def test_calibration_recovers_temperature_and_rejects_one_percent():
    rng = np.random.default_rng(0)
    explained, fit = rng.uniform(size=(4000, 4)), rng.uniform(0.5, 1, 4000)
    true_classes = (5 * explained + rng.gumbel(size=explained.shape)).argmax(axis=1)
    calibration = Calibration.get_default("character").fit_parameters(explained, fit, true_classes)
    assert calibration.sharpness == pytest.approx(5, rel=0.15)
    assert np.mean(calibration.estimate_inlier_probability(fit) < 0.5) == pytest.approx(0.01, abs=0.005)


def test_gestures_are_extracted_and_unlabelled_recordings_raise():
    strokes = make_strokes([[[k, 0] for k in range(10)]])
    (sample,) = extract_samples([Recording(strokes, gestures=(Gesture("a", 20, 40),))])
    assert (sample.label, sample.strokes[0][:, 0].tolist()) == ("a", [2, 3, 4])
    with pytest.raises(InputError, match="data align"):
        extract_samples([Recording(strokes, transcript=("a", "b"))], label="a")
    with pytest.raises(InputError, match=r"pen\.jsonl, line 2: the sample has no label"):
        fit_dictionary([sample, Recording(strokes, source="pen.jsonl, line 2")])
