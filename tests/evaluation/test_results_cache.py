"""The runs, cache and page behind `python -m benchmarks.accuracy.results`, and the validation split."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from benchmarks.accuracy import results, validation
from benchmarks.accuracy.paper_settings import PAPER_SETTINGS
from benchmarks.accuracy.runs import Run, Store

RUN = Run("sign", "fast")
FAKE_TRAINER = (
    "import sys, pathlib; out = pathlib.Path(sys.argv[sys.argv.index('--out') + 1]); out.mkdir();"
    "(out / 'model.onnx').write_text(' '.join(sys.argv))"
)


def write_jsonl_gz(path, recordings):
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, recordings)).encode()))


@pytest.fixture
def store(tmp_path, mock_backend, stroke, monkeypatch):
    """Every dataset has one class, which every model classifies correctly. Only RUN is trained."""
    mock_backend()
    monkeypatch.setattr("benchmarks.accuracy.runs.COMMAND", (sys.executable, "-c", FAKE_TRAINER))
    store, ink = Store(tmp_path, tmp_path / "cache"), {"strokes": [stroke("r" * 10)]}
    for name in PAPER_SETTINGS:
        shifted = ([[[x + i, y, t] for x, y, t in stroke("r" * 10)]] for i in range(40))
        samples = [{"label": "right", "writer": str(i % 10), "strokes": s} for i, s in enumerate(shifted)]
        write_jsonl_gz(store.get_data_path(name, "train"), samples)
        write_jsonl_gz(store.get_data_path(name, "test"), [ink | {"label": "right"}])
        write_jsonl_gz(
            store.get_data_path(name, "test-streams"),
            [ink | {"gestures": [{"label": "right", "start": 0, "end": 100}]}],
        )
    store.get_model_path(RUN).parent.mkdir(parents=True)
    store.get_model_path(RUN).write_bytes(b"first")
    return store


def run_command(command, store, *arguments):
    directory_options = ["--data", str(store.data), "--cache", str(store.cache)]
    result = CliRunner().invoke(command.main, [*arguments, *directory_options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_events_are_cached_until_the_model_file_changes(store, mock_backend):
    assert store.score_run(RUN)["f_measure"] == 100
    mock_backend(("left", "right", "down"))
    assert store.score_run(RUN, delta=0.5)["f_measure"] == 100
    store.get_model_path(RUN).write_bytes(b"second")
    assert store.score_run(RUN)["f_measure"] == 0


@pytest.mark.parametrize(("target_ndtod", "expected_ndtod"), [(50, 40), (25, 20), (5, 10)])
def test_caution_is_lowered_only_until_the_target_ndtod(store, target_ndtod, expected_ndtod):
    _, scores = store.find_caution(RUN, target_ndtod)
    assert scores["ndtod"] == pytest.approx(expected_ndtod, abs=0.1)


def test_training_runs_as_a_command_and_records_resource_usage(store, monkeypatch):
    monkeypatch.setitem(PAPER_SETTINGS, "mmg", {"coverage": 0.25})
    run = Run("mmg", "paper", seed=2)
    store.train_run(run)
    assert (
        "paper --background none --join lifted --seed 2 --set=coverage=0.25"
        in store.get_model_path(run).read_text()
    )
    assert store.load_usage(run)["peak_bytes"] > 1e6
    assert store.load_usage(RUN) is None
    with pytest.raises(ChildProcessError, match="`train` failed"):
        store.train_run(run)  # the fake trainer fails if the output directory exists


def test_changed_settings_or_data_invalidate_the_cached_run(store, monkeypatch):
    store.train_run(run := Run("sign", "paper"))
    monkeypatch.setitem(PAPER_SETTINGS, "sign", {"coverage": 0.123})
    assert not store.is_trained(run)
    assert store.is_trained(RUN)
    write_jsonl_gz(store.get_data_path("sign", "train"), [])
    assert not store.is_trained(RUN)


@pytest.fixture
def thread_executor(monkeypatch):
    """Uses threads, since a worker process might not inherit the mocks."""
    monkeypatch.setattr(results, "ProcessPoolExecutor", ThreadPoolExecutor)


@pytest.mark.usefixtures("thread_executor")
def test_retraining_a_preset_drops_all_its_seeds_and_keeps_the_other_preset(store):
    run_command(results, store, "sign", "--seeds", "2", "--no-page")
    assert store.get_model_path(RUN).read_bytes() == b"first"
    run_command(results, store, "sign", "--preset", "fast", "--retrain", "--no-page")
    assert store.get_model_path(RUN).read_bytes() != b"first"
    assert [len(store.list_trained_runs("sign", preset)) for preset in ("fast", "paper")] == [1, 2]


@pytest.mark.usefixtures("thread_executor")
def test_results_page_marks_missing_runs(store, tmp_path):
    pytest.importorskip("dollarpy")
    pytest.importorskip("dtaidistance")
    store.train_run(Run("dollar1", "fast"))
    run_command(
        results, store, "sign", "--preset", "paper", "--seeds", "2", "--out", str(tmp_path / "page.md")
    )
    page = (tmp_path / "page.md").read_text(encoding="utf-8")
    assert "| sign | 100.0 | 40.0 | 100.0 ± 0.0 | 40.0 ± 0.0 |" in page
    assert "| mmg | not run | not run | not run | not run |" in page
    assert "| dollar1 | 1 | 100.0 | 100.0 | 100.0 |" in page  # beside $P and DTW
    assert "results dollar1 sign --preset fast --seeds 1\n" in page
    assert "results sign --preset paper --seeds 2\n" in page


def test_settings_are_compared_on_validation_writers_and_results_are_cached(store, monkeypatch):
    for part in ("test", "test-streams"):
        store.get_data_path("mmg", part).unlink()
    train, evaluate = Mock(return_value="model"), Mock(wraps=validation.ge.evaluate)
    monkeypatch.setattr(validation, "ge", Mock(train=train, evaluate=evaluate))
    for _ in range(2):
        output = run_command(validation, store, "mmg", "--set", "a=1", "--set", "b=3", "--set", "a=2")
    assert [line.split(" at ")[0] for line in output.splitlines()] == [
        "mmg a=1 b=3: F 100.0",
        "mmg a=2 b=3: F 100.0",
    ]
    assert [call.kwargs["settings"]["a"] for call in train.call_args_list] == ["1", "2"]
    train_writers, test_writers = (
        {sample.writer for sample in samples}
        for samples in (train.call_args.args[0], evaluate.call_args.args[1])
    )
    assert (len(train_writers), len(test_writers), train_writers & test_writers) == (7, 3, set())
