"""`gesture-early evaluate` on a fake backend whose events can be computed by hand."""

import json
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def model(mock_backend):
    mock_backend()


@pytest.fixture
def stream(stroke):
    """30 s with one correct commit, one revised commit, one missed gesture and one false commit."""
    strokes = [stroke("r" * 10), stroke("rrrrdddddd", 200), stroke("ll", 400), stroke("l" * 10, 29_900)]
    bounds = [("right", 0, 100), ("down", 200, 300), ("left", 400, 420)]
    gestures = [{"label": label, "start": start, "end": end} for label, start, end in bounds]
    return {"strokes": strokes, "gestures": gestures}


def get_metrics(result, kind, *names):
    assert result.exit_code == 0, result.output
    return [json.loads(result.stdout)[kind][name] for name in names]


def test_stream_metrics(evaluate, stream):
    names = "true", "false", "gestures", "f_measure", "ndtod", "false_per_minute"
    assert get_metrics(evaluate([stream], "--json"), "streams", *names) == pytest.approx(
        [1, 2, 3, 33.33, 40, 4], abs=0.06
    )


def test_final_scores_the_revised_label(evaluate, stream):
    assert get_metrics(evaluate([stream], "--json", "--final"), "streams", "true", "false") == [2, 1]


def test_frame_measure_counts_pointer_down_and_pointer_up(evaluate, stream):
    assert get_metrics(evaluate([stream], "--json", "--measure", "frames"), "streams", "ndtod") == [
        41.67
    ]  # 5/12


def test_caution_and_scale_move_the_commit(evaluate, stream):
    assert get_metrics(evaluate([stream], "--json", "--caution", "0"), "streams", "true") == [2]
    assert get_metrics(evaluate([stream], "--json", "--scale", "2"), "streams", "true") == [2]


def test_samples_are_scored_by_first_commit_and_last_frame(evaluate, stroke):
    samples = [
        {"label": "right", "strokes": [stroke("r" * 8)]},
        {"label": "right", "strokes": [stroke("r" * 8), stroke("l" * 8, 100)]},
        {"label": "down", "strokes": [stroke("rrrrdd")]},
        {"label": "left", "strokes": [stroke("ll")]},
    ]
    names = "tar", "far", "rr", "ndtod", "last_frame_accuracy"
    assert get_metrics(evaluate(samples, "--json"), "samples", *names) == pytest.approx(
        [50, 25, 25, 37.5, 75], abs=0.1
    )


def test_unlabelled_commits_are_false_and_kinds_are_summarized_separately(evaluate, stream):
    result = evaluate([stream, {"strokes": stream["strokes"]}], "--json")
    assert get_metrics(result, "unlabelled", "false", "false_per_minute") == [3, 6]
    assert get_metrics(result, "streams", "false") == [2]


def test_text_output_shows_each_metric_with_its_interval(evaluate, stream):
    assert "Recall         33.33%  6.1 to 79.2" in evaluate([stream]).stdout


def test_unknown_label_is_reported_and_counts_as_an_error(evaluate, stroke):
    result = evaluate([{"label": label, "strokes": [stroke("r" * 8)]} for label in ("right", "up")], "--json")
    assert 'line 2: the model has no class for "up"' in result.stderr
    assert get_metrics(result, "samples", "tar") == [50]


def test_data_with_only_unknown_labels_is_rejected(evaluate, stroke):
    result = evaluate([{"label": "up", "strokes": [stroke("r")]}])
    assert result.exit_code == 1
    assert 'Its classes are "right", "left" and "down"' in result.stderr


@pytest.mark.parametrize(
    ("option", "value"),
    [("delta", "50"), ("delta", "nan"), ("scale", "0"), ("caution", "2"), ("report", "ink.jsonl")],
)
def test_error_names_the_invalid_option(evaluate, stream, option, value):
    result = evaluate([stream], f"--{option}", value)
    assert result.exit_code != 0
    assert option in result.stderr.splitlines()[-1]


def test_evaluator_imports_no_optional_dependencies():
    code = (
        "import sys, gesture_early.evaluation.evaluator, gesture_early_cli.evaluate;"
        "print({'matplotlib', 'scipy', 'numba', 'tensorflow', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
