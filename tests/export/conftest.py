import gzip
import json
import shutil
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from gesture_early.api.export import export
from gesture_early.data.pointer_events import CANCEL, IDLE
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.recognizer import Recognizer
from gesture_early.runtime import layout
from gesture_early.runtime.events import Event
from gesture_early.runtime.manifest import Manifest, OperatingPoint
from gesture_early.runtime.replay import replay_recording
from gesture_early_export import export_model
from gesture_early_export.host_verification import has_same_events

GOLDEN_DIRECTORY = Path(__file__).parent / "golden"
CURVE = (OperatingPoint(0, 0.001, 80, 30, 4), OperatingPoint(1, 0.999, 91, 55, 0.5))


@pytest.fixture(scope="session")
def random_network():
    """A function that builds a network with all weights random, including the zero-initialized heads."""
    from gesture_early.models.serialization import build_network

    def build_random_network(preset, settings):
        labels = ("<b>a</b>", "é\n", "location")
        network = build_network(Manifest(preset, labels, 10.0, 300.0, 0.02, 0.5, CURVE, asdict(settings)))
        random = np.random.default_rng(0)
        network.set_weights([random.normal(0, 0.1, weights.shape) for weights in network.get_weights()])
        return network

    return build_random_network


@pytest.fixture(scope="session")
def network(random_network):
    from gesture_early.models.fast.network import FastSettings

    return random_network("fast", FastSettings(dilations=(1, 4)))


@pytest.fixture(scope="session")
def model_directory(network, tmp_path_factory):
    """A model directory, with a file in each format."""
    from gesture_early.models.serialization import save_network

    model_directory = tmp_path_factory.mktemp("model")
    save_network(network, model_directory / "model.keras")
    for format in ("onnx", "tflite"):
        export_model(network, format, model_directory / f"model.{format}")
    return model_directory


@pytest.fixture(scope="session")
def require_programs():
    """A function that skips the test unless all the given programs are on PATH."""

    def require_programs(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            pytest.skip(f"needs {' and '.join(missing)} on PATH")

    return require_programs


@pytest.fixture(scope="session")
def golden_model():
    return GOLDEN_DIRECTORY / "model.onnx"


@pytest.fixture(scope="session")
def golden():
    return json.loads(gzip.decompress((GOLDEN_DIRECTORY / "golden.json.gz").read_bytes()))


@pytest.fixture(scope="session")
def export_cached(golden_model, tmp_path_factory):
    """A function that exports a model, by default the golden one, and caches the path by format."""

    @cache
    def export_cached(format, model=golden_model):
        return export(model, format, tmp_path_factory.mktemp("export") / format)

    return export_cached


@pytest.fixture(scope="session")
def check_golden(golden):
    """A function that checks a host, given as calls -> results (see benchmarks/devices/hosts.py)."""

    def check_host(run):
        calls, expected = [], []
        for case in golden["cases"]:
            calls += [("reset", []), ("threshold", [case["threshold"]])]
            calls += [(call["call"], call["arguments"]) for call in case["calls"]]
            expected += [None, None, *case["calls"]]
        compared_count = 0
        for call, actual in zip(expected, run(calls), strict=True):
            if call is None:
                continue
            assert has_same_events(actual.events, [Event(**event) for event in call["events"]]), call
            if not call["outputs"]:
                continue
            step, output = call["steps"][-1], call["outputs"][-1]
            is_cancelled = output[layout.END_OUTCOME] == layout.CANCELLED and not output[layout.COMMIT]
            if step[CANCEL] or step[IDLE] or is_cancelled:
                assert not actual.probabilities
            elif call["call"] != "reset":
                assert actual.probabilities == pytest.approx(output[layout.PROBABILITIES :], abs=1e-3)
                compared_count += 1
        assert compared_count > 100

    return check_host


@pytest.fixture(scope="session")
def samples():
    """One sample of each built-in gesture, which the bundled model classifies correctly in Python."""
    recognizer, samples_by_label = Recognizer(), {}
    for sample in generate_builtin_samples(seed=1)[:400]:
        if sample.label not in samples_by_label:
            events = [(event.label, event.outcome) for event in replay_recording(recognizer, sample)]
            if events == [(sample.label, None), (sample.label, "confirmed")]:
                samples_by_label[sample.label] = sample
    return samples_by_label
