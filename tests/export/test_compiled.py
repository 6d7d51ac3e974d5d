"""`Recognizer(compiled=True)`, and the C generator's handling of unusual and malicious model files."""

import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from gesture_early import InputError, Recognizer
from gesture_early.api.export import export
from gesture_early.codegen import compiler
from gesture_early.codegen.graph_validation import load_validated_graph
from gesture_early.codegen.host import CompiledHost
from gesture_early.codegen.sources import build_library_sources
from gesture_early.data.pointer_events import PHASES
from gesture_early.data.streams import make_streams
from gesture_early.errors import MissingExtraError
from gesture_early.runtime import layout
from gesture_early.runtime.backends import open_backend
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.replay import replay_recording
from gesture_early.runtime.session import Session
from gesture_early_export.host_verification import has_same_events
from gesture_early_export.metadata import add_onnx_manifest
from gesture_early_export.onnx_quantization import round_kernels

COORDINATES = st.integers(-60, 60).map(float) | st.sampled_from([1e4, -1e13])
CALLS = st.lists(
    st.tuples(
        st.sampled_from([*PHASES, "down", "move", "move", "move", "tick", "reset", "run_idle_step"]),
        COORDINATES,
        COORDINATES,
        st.sampled_from([0, 8, 8, 8, 8, 299, 300, -5]),
        st.integers(0, 2),
    ),
    min_size=20,
    max_size=60,
)


@pytest.fixture(scope="module")
def library(golden_model):
    return compiler.compile_model(golden_model)


@given(calls=CALLS)
def test_compiled_host_matches_the_python_session(library, golden_model, calls):
    backend = open_backend(golden_model)
    manifest = backend.manifest.with_caution(0)
    hosts, t = (CompiledHost(library, manifest, 1.5), Session(backend, manifest, 1.5)), 0.0
    for name, x, y, interval_ms, pointer in calls:
        t += interval_ms
        assert len({host.is_idle_due(t, name) for host in hosts}) == 1
        call, arguments = (
            ("feed", (name, x, y, t, pointer)) if name in PHASES else (name, (t,) * (name != "reset"))
        )
        assert has_same_events(*(getattr(host, call)(*arguments) for host in hosts))
        assert has_same_events(*([host.open_commit] if host.open_commit else [] for host in hosts))
        compiled, interpreted = hosts
        assert compiled.step_count == interpreted.step_count
        assert dict(compiled.candidates) == pytest.approx(dict(interpreted.candidates), abs=1e-3)
        actual, expected = compiled.last_step, interpreted.last_step
        assert (actual and (actual.start, actual.is_idle)) == (
            expected and (expected.start, expected.is_idle)
        )
        assert not actual or np.allclose(actual.probabilities, expected.probabilities, atol=1e-3)


def test_the_bundled_model_gives_the_same_events_before_and_after_enrollment(samples):
    recognizers = Recognizer(compiled=True), Recognizer()
    assert isinstance(recognizers[0].host, CompiledHost)
    streams = [
        stream for join in ("lifted", "unbroken") for stream in make_streams(list(samples.values()), join, 0)
    ]
    for is_enrolled in (False, True):
        if is_enrolled:
            for recognizer in recognizers:
                recognizer.learn("star of mine", samples["star"].strokes)
        actual, expected = (
            [event for stream in streams for event in replay_recording(recognizer, stream)]
            for recognizer in recognizers
        )
        assert len(expected) > 20 and has_same_events(actual, expected)


def test_a_build_is_reused_until_the_model_changes(golden_model, library, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "build_library_sources", lambda *_: pytest.fail("the library was rebuilt"))
    path = tmp_path / "model.onnx"
    path.write_bytes(golden_model.read_bytes())
    Recognizer(path, compiled=True)
    path.write_bytes(golden_model.read_bytes().replace(b'"idle_ms": 300', b'"idle_ms": 400'))
    with pytest.raises(pytest.fail.Exception):
        Recognizer(path, compiled=True)


def test_a_missing_or_failing_compiler_raises_input_error(golden_model, tmp_path, monkeypatch):
    for command, message in (
        ("no-such-cc", "CC must name an installed C compiler, got 'no-such-cc'"),
        (f"{sys.executable} -c exit(1)", "could not build"),
    ):
        monkeypatch.setenv("CC", command)
        with pytest.raises(InputError, match=message):
            Recognizer(golden_model, compiled=True)
    monkeypatch.delenv("CC")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert compiler.find_compiler() == list(compiler.ZIG_CC)
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(InputError, match="needs a C compiler"):
        export(golden_model, "c", tmp_path / "c")
    with pytest.raises(MissingExtraError, match="'web' extra"):
        export(golden_model, "web", tmp_path / "web")
    monkeypatch.setitem(sys.modules, "emx_onnx_cgen", None)
    with pytest.raises(MissingExtraError, match="'c' extra"):
        Recognizer(golden_model, compiled=True)
    assert not any(tmp_path.iterdir())


def test_no_text_of_a_model_file_reaches_the_code(golden_model):
    model, attack = onnx.load(golden_model), "*/\n#error attack\n/*"
    fixed = {"step", "state", "output", "next_state", ""}
    for node in model.graph.node:
        node.name = node.doc_string = attack + node.output[0]
        for names in (node.input, node.output):
            names[:] = [name if name in fixed else attack + name for name in names]
        for entry in node.attribute:
            entry.doc_string = attack
    for tensor in model.graph.initializer:
        tensor.name = tensor.doc_string = attack + tensor.name
    for value in (*model.graph.input, *model.graph.output):
        value.doc_string = value.type.denotation = attack
    model.doc_string = model.producer_name = model.graph.name = model.graph.doc_string = attack
    manifest = replace(open_backend(golden_model).manifest, settings={attack: attack})
    malicious_model = add_onnx_manifest(model, manifest)
    assert build_library_sources(malicious_model, "") == build_library_sources(golden_model.read_bytes(), "")


def test_external_data_is_never_read(golden_model, tmp_path, monkeypatch):
    model = onnx.load(golden_model)
    options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(model, tmp_path / "model.onnx", **options)
    content = (tmp_path / "model.onnx").read_bytes()
    (tmp_path / "weights.bin").unlink()  # so that any read fails
    monkeypatch.chdir(tmp_path)
    assert round_kernels(content) == content
    with pytest.raises(ValueError, match="embedded"):
        load_validated_graph(content)


def write_custom_model(path, nodes, labels=("a", "b"), **constants):
    """Writes a model in which `nodes` compute `output` and the state counts steps. Returns `path`."""
    sizes = {
        "step": layout.STEP_SIZE,
        "state": 1,
        "output": layout.PROBABILITIES + len(labels),
        "next_state": 1,
    }
    values = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, (1, size)) for name, size in sizes.items()
    ]
    tensors = [
        numpy_helper.from_array(value, name) for name, value in {"one": np.float32(1), **constants}.items()
    ]
    nodes = [helper.make_node("Add", ["state", "one"], ["next_state"]), *nodes]
    graph = helper.make_graph(nodes, "handmade", values[:2], values[2:], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(add_onnx_manifest(model, Manifest("fast", labels, 10.0, 300.0)))
    return path


def test_late_commits_and_outputs_out_of_range(tmp_path):
    rows = [
        [0, 0, 0, layout.LATE_COMMIT, 1, 0.9, 1, 0.1, 0.9],
        [0, 0, 0, layout.OPEN_COMMIT, 1e9, 0.8, np.nan, 0.2, 0.8],
        [layout.REVISED, -7, 0.7, layout.OPEN_COMMIT, 1, 0.8, 0, 0.2, 0.8],
        [layout.CANCELLED, 0, 0.1, 0, 0, 0, 1e30, 0.3, 0.3],
    ]
    nodes = [
        helper.make_node("Cast", ["state"], ["count"], to=TensorProto.INT64),
        helper.make_node("Gather", ["rows", "count"], ["row"]),
        helper.make_node("Reshape", ["row", "shape"], ["output"]),
    ]
    model = write_custom_model(tmp_path / "model.onnx", nodes, rows=np.float32(rows), shape=np.array([1, 9]))
    recognizer = Recognizer(model, compiled=True)
    events_by_call = [
        [(event.label, event.outcome, event.late) for event in recognizer.feed("down", 0, 0, t, pointer=t)]
        for t in range(6)  # the last two index past the end of `rows`
    ]
    late = [("b", None, True), ("b", "confirmed", True)]
    commit, revised, cancelled = ("b", None, False), ("a", "revised", False), ("b", "cancelled", False)
    assert events_by_call == [late, [commit], [revised, commit], [cancelled], [], []]
    assert recognizer.candidates == []


def test_models_that_c_does_not_support_are_rejected(tmp_path):
    row = {"row": np.zeros((1, 9), np.float32)}
    text_attribute = [helper.make_node("Einsum", ["state", "row"], ["output"], equation="ij,jk->ik")]
    oversized_nodes = [
        helper.make_node("Expand", ["state", "shape"], ["wide"]),
        helper.make_node("ReduceSum", ["wide"], ["sum"]),
        helper.make_node("Add", ["sum", "row"], ["output"]),
    ]
    valid_nodes = [helper.make_node("Add", ["state", "row"], ["output"])]
    # ONNX lets any operator have an attribute whose name begins with two underscores.
    malicious_attribute = [
        helper.make_node("Add", ["state", "row"], ["output"], **{"__*/\n#error attack\n/*": 1})
    ]
    for nodes, options, message in (
        (malicious_attribute, row, "operator 'Add'"),
        (text_attribute, row, "operator 'Einsum'"),
        (oversized_nodes, row | {"shape": np.array([1, 1 << 20])}, "of stack"),
        (valid_nodes, row | {"labels": ("a", "b\0")}, "NUL"),
    ):
        with pytest.raises(InputError, match=f"model.onnx: the model can't be converted to C.*{message}"):
            Recognizer(write_custom_model(tmp_path / "model.onnx", nodes, **options), compiled=True)
