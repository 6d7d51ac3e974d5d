from html.parser import HTMLParser

import numpy as np
import pytest

from gesture_early.data.recording import Recording
from gesture_early.evaluation.html.analysis import compute_completion_rates
from gesture_early.evaluation.replay import RecognizerSpec
from gesture_early.evaluation.scoring import Protocol, list_matched_gestures, score_recording
from gesture_early.runtime import layout
from gesture_early.runtime.replay import replay_recording
from tests.evaluation.conftest import DirectionBackend

MARKUP_LABELS = ("<script>alert(1)</script>", '$\\frac{" onload="x$', "下 &amp; </style>")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def report(evaluate, tmp_path):
    def write_report(recordings, *options):
        result = evaluate(recordings, "--report", str(tmp_path / "report.html"), *options)
        assert result.exit_code == 0, result.output
        return Page(tmp_path / "report.html")

    return write_report


def test_report_escapes_labels_and_is_self_contained(mock_backend, report, stroke):
    mock_backend(MARKUP_LABELS)
    moves = ["r" * 8, "l" * 8, "rrrrdddd"] * 4
    gestures = [{"label": MARKUP_LABELS[i % 3], "start": 100 * i, "end": 100 * i + 80} for i in range(11)]
    page = report([{"strokes": [stroke(m, 100 * i) for i, m in enumerate(moves)], "gestures": gestures}])
    assert {*MARKUP_LABELS, f"✗ {MARKUP_LABELS[0]}", "No gesture, named ", "F against earliness"} <= set(
        page.texts
    )
    assert not page.tags & {"script", "link", "iframe"}
    assert not {name for name, _ in page.attributes} & {"onload", "href"}
    assert [value[:5] for name, value in page.attributes if name == "src"] == ["data:", "data:"]


@pytest.mark.parametrize("measure", ["ink", "frames"])
def test_report_is_written_for_a_model_without_commits(mock_backend, report, stroke, measure):
    mock_backend()
    page = report([{"label": "left", "strokes": [stroke("")]}], "--measure", measure)
    assert {" was left with no name", "never", "poor"} <= set(page.texts)


def test_report_draws_false_commits_on_unlabelled_ink(mock_backend, report, stroke):
    mock_backend()
    page = report([{"strokes": [stroke("r" * 8)]}])
    assert "No gesture, named " in page.texts
    assert "polyline" in page.tags


def test_rates_by_completion_step_up_at_each_first_commit(mock_backend, stroke):
    mock_backend()
    cases = [("right", "r" * 10), ("down", "rrrrd"), ("left", "l"), ("left", "l")]
    samples = [Recording((np.array(stroke(moves)),), label) for label, moves in cases]
    rates = compute_completion_rates(
        list_matched_gestures(
            [score_recording(s, RecognizerSpec().run_replay(s), Protocol()) for s in samples]
        )
    )
    assert rates[[39, 41, 79, 81]].tolist() == [[0, 0, 100], [25, 0, 75], [25, 0, 75], [25, 25, 50]]


@pytest.fixture
def mixed_samples(stroke):
    """Three correct samples per class, one revised from right to down, and one with an unknown label."""
    cases = [("right", "r" * 8), ("left", "l" * 8), ("down", "d" * 8)] * 3
    cases += [("down", "rrrrdddd"), ("a label of many words that the model lacks", "d" * 8)]
    return [{"label": label, "strokes": [stroke(moves)]} for label, moves in cases]


def test_report_shows_grade_counts_and_unknown_labels(mock_backend, report, mixed_samples):
    mock_backend()
    text = "".join(report(mixed_samples).texts)
    assert "Verdict: good" in text and "9 of 11 samples rightly named" in text and "75%3 of 4" in text
    assert 'The model has no class for "a label of many words' in text
    assert "on average after 55% of their ink" in text  # the revised sample has completion 1.0
    assert "weakest" not in text and "ecord more" not in text


def test_report_describes_final_labels_with_final_option(mock_backend, report, mixed_samples):
    mock_backend()
    first, final = ("".join(report(mixed_samples, *options).texts) for options in ([], ["--final"]))
    assert "judged by its first commit" in first and "first commit" not in final
    assert "10 of 11 samples rightly named" in final


def test_report_does_not_overwrite_other_html_files(mock_backend, evaluate, mixed_samples, tmp_path):
    mock_backend()
    (tmp_path / "index.html").write_text("<!doctype html><html><title>My page</title>")
    assert (
        "is not an evaluation report"
        in evaluate(mixed_samples, "--report", str(tmp_path / "index.html")).stderr
    )
    assert "My page" in (tmp_path / "index.html").read_text()


def test_report_has_no_horizontal_overflow_at_phone_width(
    mock_backend, report, mixed_samples, tmp_path, browser
):
    mock_backend()
    report(mixed_samples)
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    overflows = page.eval_on_selector_all(
        "html, .scroll", "all => all.map(e => e.scrollWidth - e.clientWidth)"
    )
    assert len(overflows) > 5 and not any(overflows)


def test_a_stream_with_a_cancelled_commit_gets_a_timeline(report, stroke, monkeypatch):
    class CancellingBackend(DirectionBackend):
        def step(self, step):
            output = super().step(step)
            if output[layout.END_OUTCOME] == layout.REVISED:
                output[layout.END_OUTCOME] = layout.CANCELLED
            return output

    model = CancellingBackend(("right", "left", "down"))
    monkeypatch.setattr("gesture_early.recognizer.open_backend", lambda _: model)
    page = report([{"strokes": [stroke("rrrrdddd")], "gestures": [{"label": "down", "start": 0, "end": 80}]}])
    assert {"Timelines", "✗ right"} <= set(page.texts)


@pytest.mark.parametrize("gesture_interval", [1, 1000])
def test_a_report_replays_only_part_of_a_long_stream(
    mock_backend, report, stroke, monkeypatch, gesture_interval
):
    mock_backend()
    monkeypatch.setattr("gesture_early.evaluation.html.analysis._CURVE_STEPS", 600)
    replayed_counts = []

    def count_and_replay(recognizer, recording):
        replayed_counts.append(len(recording.strokes))
        return replay_recording(recognizer, recording)

    monkeypatch.setattr("gesture_early.evaluation.replay.replay_recording", count_and_replay)
    starts = range(0, 300_000, 100)
    gestures = [{"label": "right", "start": t, "end": t + 80} for t in starts[::gesture_interval]]
    page = report([{"strokes": [stroke("r" * 8, t) for t in starts], "gestures": gestures}])
    assert "✓ right" in page.texts
    assert len(starts) < sum(replayed_counts) < 1.5 * len(starts)
