"""The quality report diagnoses problems injected into synthetic samples and predictions."""

from dataclasses import replace
from functools import cache

import pytest

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.evaluation.quality_report import (
    VERDICT_FILENAME,
    BackgroundResult,
    QualityReport,
    SamplePrediction,
    build_quality_report,
    check_samples,
)
from gesture_early.evaluation.quality_report.prefixes import find_common_prefixes

LABELS = ("check", "zigzag", "swipe_left", "two_finger_swipe_left", "two_finger_tap")


@cache
def load_builtin_samples():
    return generate_builtin_samples()


def get_samples(label, count=12, skip=0):
    return [sample for sample in load_builtin_samples() if sample.label == label][::3][skip : skip + count]


def get_clean_samples():
    return [sample for label in LABELS for sample in get_samples(label)]


def make_polyline(label, *corners):
    return Recording(make_strokes([corners]), label)


def make_predictions(label, correct_count, wrong_labels=()):
    """Returns `correct_count` correct predictions of `label`, and one prediction per wrong label."""
    return [SamplePrediction(label, label, 0.5)] * correct_count + [
        SamplePrediction(label, predicted) for predicted in wrong_labels
    ]


def build_report(*groups, **options):
    return build_quality_report(
        [prediction for group in groups for prediction in group], measured_on="new ink", **options
    )


def get_kinds(diagnostics):
    return [(diagnostic.kind, *diagnostic.labels) for diagnostic in diagnostics]


def test_clean_samples_pass_the_checks():
    assert check_samples(get_clean_samples()) == []
    assert check_samples([]) == check_samples([Recording(get_samples("check")[0].strokes)]) == []


@pytest.mark.parametrize(
    ("strokes", "reason"),
    [
        (lambda: make_strokes([[[5, 5]]]), "is only a dot"),
        (lambda: get_samples("swipe_left", 1, 20)[0].strokes, 'looks like "swipe_left"'),
        (lambda: make_polyline("", (0, 0), (90, 0), (90, 90), (0, 90), (0, 0)).strokes, "has another shape"),
        (lambda: sum((sample.strokes for sample in get_samples("check", 5)), ()), "has far more ink"),
    ],
)
def test_two_identical_outliers_are_both_reported(strokes, reason):
    outlier = Recording(strokes(), "check", source="pen.jsonl, line 1")
    (diagnostic,) = check_samples([outlier, *get_clean_samples(), outlier])
    assert (diagnostic.kind, diagnostic.labels, diagnostic.samples) == ("stray_samples", ("check",), (0, 61))
    assert f"pen.jsonl, line 1 {reason}" in diagnostic.problem


def test_reversed_sample_is_not_an_outlier():
    (stroke,) = get_samples("check")[0].strokes
    assert check_samples([*get_clean_samples(), Recording(make_strokes([stroke[::-1, :2]]), "check")]) == []


@pytest.mark.parametrize("count", [5, 12])
def test_duplicate_classes_are_found_across_writers(count):
    ticks = [replace(sample, label="tick") for sample in get_samples("check", count, skip=20)]
    assert get_kinds(check_samples(get_clean_samples() + ticks)) == [("same_shape", "check", "tick")]


def test_a_tap_and_a_long_press_are_different_gestures():
    dots = [Recording(make_strokes([[[0, 0, 0], [0, 0, ms]]]), str(ms)) for ms in (80, 900)] * 5
    assert get_kinds(check_samples(dots)) == [("few_writers",)]


def test_too_few_samples_and_writers_are_reported():
    samples = [replace(sample, writer="me") for sample in get_samples("check", 2) + get_samples("zigzag")]
    assert get_kinds(check_samples(samples)) == [("few_samples", "check"), ("few_writers",)]


def test_samples_with_no_writer_count_as_one_writer_beside_named_writers():
    samples = get_samples("check") + [replace(sample, writer=None) for sample in get_samples("zigzag")]
    assert get_kinds(check_samples(samples)) == [("few_writers", "zigzag")]


def test_common_prefixes_are_found_with_their_fractions():
    corner = make_polyline("corner", (0, 0), (100, 0), (100, 100))
    samples = [corner, make_polyline("dash", (0, 0), (100, 0)), make_polyline("up", (0, 0), (0, -100))]
    ((dash, longer),) = find_common_prefixes(samples)
    assert (dash.label, dash.fraction, longer.label, longer.fraction) == ("dash", 1, "corner", 0.5)
    (diagnostic,) = build_report(make_predictions("dash", 9), samples=samples).findings
    assert 'All of "dash" looks like the first 50% of "corner"' in diagnostic.problem


def test_good_model_has_no_diagnostics():
    report = build_report(
        make_predictions("a", 19, [None]),
        make_predictions("b", 20),
        backgrounds=[BackgroundResult("writing", 10, {"a": 1})],
    )
    assert (report.grade, report.findings, report.share_right) == ("good", (), 0.975)
    assert "Of 40 gestures, 39 (98%) ended up with the right name, on average after 50%" in report.summary


def test_model_without_commits_is_poor():
    report = build_report(make_predictions("a", 0, [None] * 9), make_predictions("b", 0, [None] * 9))
    assert (report.grade, get_kinds(report.findings)) == ("poor", [("missed", "a", "b")])


def test_confused_pair_is_reported_once_with_its_counts():
    report = build_report(
        make_predictions("a", 15, "bbbbb"), make_predictions("b", 17, "aaa"), make_predictions("c", 20)
    )
    assert (report.grade, get_kinds(report.findings)) == ("usable", [("confused", "a", "b")])
    assert '"a" was taken for "b" 5 of 20 times, and the reverse happened 3 times' in str(report.findings[0])


def test_one_failing_class_lowers_the_grade_despite_high_mean_accuracy():
    report = build_report(
        *(make_predictions(f"g{number}", 20) for number in range(19)), make_predictions("bad", 8, [None] * 12)
    )
    assert (report.grade, report.gestures[0].label) == ("usable", "bad")


@pytest.mark.parametrize(("sample_count", "grade"), [(4, "usable"), (20, "poor")])
def test_failing_class_with_few_samples_has_less_weight(sample_count, grade):
    report = build_report(
        *(make_predictions(label, sample_count) for label in "abcdef"),
        make_predictions("odd", 0, [None] * sample_count),
    )
    assert (report.grade, get_kinds(report.findings)) == (grade, [("missed", "odd")])


def test_summary_includes_an_interval_for_small_sample_counts():
    assert (
        "may be from 70% to 97%"
        in build_report(make_predictions("a", 9, [None]), make_predictions("b", 9, [None])).summary
    )
    assert (
        "may be from"
        not in build_report(make_predictions("a", 90, [None] * 10), make_predictions("b", 100)).summary
    )


def test_scattered_errors_are_reported_as_unreliable():
    report = build_report(make_predictions("a", 2, "bc"), make_predictions("b", 4), make_predictions("c", 4))
    assert (report.grade, get_kinds(report.findings)) == ("poor", [("unreliable", "a")])


@pytest.mark.parametrize(("count", "grade"), [(8, "good"), (30, "usable"), (90, "poor")])
def test_class_with_false_commits_on_background_is_reported(count, grade):
    backgrounds = [
        BackgroundResult("writing", 10, {"o": count, "z": 0}),
        BackgroundResult("pointing", 0.01, {"z": 1}),
    ]
    report = build_report(make_predictions("o", 20), make_predictions("z", 20), backgrounds=backgrounds)
    assert (report.grade, get_kinds(report.findings)) == (grade, [("like_other_ink", "o")])


def test_duplicate_classes_are_poor_unless_separated_on_held_out_data():
    diagnostics = check_samples(
        get_samples("check") + [replace(sample, label="tick") for sample in get_samples("check", skip=20)]
    )
    confused = build_report(
        make_predictions("check", 17, ["tick"] * 3), make_predictions("tick", 20), findings=diagnostics
    )
    assert (confused.grade, get_kinds(confused.findings)) == ("poor", [("same_shape", "check", "tick")])
    perfect = make_predictions("check", 20), make_predictions("tick", 20)
    assert build_report(*perfect, findings=diagnostics).grade == "good"
    assert build_report(*perfect, findings=diagnostics, is_held_back=False).grade == "poor"


def test_grade_on_training_data_is_capped_at_usable():
    report = build_report(make_predictions("a", 20), is_held_back=False)
    assert (report.grade, get_kinds(report.findings)) == ("usable", [("not_held_back",)])


def test_report_round_trips_through_a_directory_and_escapes_labels(tmp_path):
    report = build_report(make_predictions("下\x1b[2J", 1, "bb"), make_predictions("b", 0, [None] * 2))
    assert QualityReport.load(tmp_path) is None
    report.save(tmp_path)
    assert QualityReport.load(tmp_path) == report
    assert str(report).startswith("Verdict: poor.") and "\x1b" not in str(report)
    assert "33% (1 of 3)" in str(report)
    (tmp_path / VERDICT_FILENAME).write_text("{")
    assert QualityReport.load(tmp_path) is None
