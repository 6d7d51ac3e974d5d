import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx.reference import ReferenceEvaluator

from gesture_early import InputError, Recognizer
from gesture_early.api.export import export
from gesture_early.evaluation.profiling.operators import inspect_tflite_operators
from gesture_early.models.paper.network import PaperSettings
from gesture_early.models.serialization import with_manifest
from gesture_early.runtime import layout, quantization
from gesture_early.runtime.backends import open_backend
from gesture_early_export import export_model, to_onnx
from gesture_early_export.model_verification import make_probe_sequences, mask_unused_outputs
from gesture_early_export.onnx_quantization import round_kernels

parametrize_format = pytest.mark.parametrize("format", ["onnx", "tflite"])


def run_steps(path, steps):
    """Runs the model at `path` on each of `steps`, and returns the (time, output_size) outputs."""
    backend = open_backend(path)
    return np.array([backend.step(step).copy() for step in steps])


@parametrize_format
def test_streamed_output_equals_whole_sequence_output(network, model_directory, format):
    steps = make_probe_sequences(network.manifest, seed=7)[0]
    sequence_outputs = network.decode_sequences(network(steps[None]), steps[None, :, : layout.HEADER_SIZE])[
        0
    ].numpy()
    assert sequence_outputs[:, layout.COMMIT].any() and sequence_outputs[:, layout.END_OUTCOME].any()
    # The idle step at the end of the first copy must clear the state.
    actual = run_steps(model_directory / f"model.{format}", np.concatenate([steps, steps]))
    np.testing.assert_allclose(
        mask_unused_outputs(actual),
        mask_unused_outputs(np.concatenate([sequence_outputs, sequence_outputs])),
        atol=1e-4,
    )
    assert open_backend(model_directory / f"model.{format}").manifest.to_json() == network.manifest.to_json()


def test_files_conform_to_the_specification(model_directory):
    model = onnx.load(model_directory / "model.onnx")
    assert (model.ir_version, [(opset.domain, opset.version) for opset in model.opset_import]) == (
        8,
        [("", 17)],
    )
    content = (model_directory / "model.tflite").read_bytes()
    assert not inspect_tflite_operators(content).unsupported_features
    graph = schema.ModelT.InitFromPackedBuf(content).subgraphs[0]
    names = [graph.tensors[index].name for index in (*graph.inputs, *graph.outputs)]
    assert names == [b"step", b"state", b"output", b"next_state"]
    model, base = schema.Model.GetRootAs(content), np.frombuffer(content, np.uint8).ctypes.data
    buffers = [buffer for buffer in map(model.Buffers, range(model.BuffersLength())) if buffer.DataLength()]
    assert {(buffer.DataAsNumpy().ctypes.data - base) % 16 for buffer in buffers} == {0}


@parametrize_format
def test_int8_export_is_small_accurate_and_prints_nothing(network, model_directory, format, tmp_path, capfd):
    before = network.get_weights()
    float_path, int8_path = model_directory / f"model.{format}", tmp_path / f"int8.{format}"
    export_model(network, format, int8_path, "int8")
    assert capfd.readouterr() == ("", "")
    assert int8_path.stat().st_size < 0.45 * float_path.stat().st_size
    steps = make_probe_sequences(network.manifest)[0]
    error = np.abs(run_steps(int8_path, steps) - run_steps(float_path, steps))[
        :, layout.PROBABILITIES :
    ].max()
    assert 0 < error < 0.02
    assert all(map(np.array_equal, before, network.get_weights(), strict=True))


def test_only_lossless_constants_are_quantized():
    weights = np.random.default_rng(0).normal(size=(40, 30)).astype(np.float32)
    weights[:, 3] = 0
    assert quantization.quantize_losslessly(weights) is None
    for rounded in (quantization.round_weights(weights), quantization.round_weights(weights).T):
        packed = quantization.quantize_losslessly(rounded)
        np.testing.assert_allclose(packed.levels * packed.scales, rounded, rtol=1e-6)


def test_a_file_that_differs_from_keras_is_not_written(network, model_directory, tmp_path, monkeypatch):
    other = with_manifest(network, network.manifest)
    other.set_weights([weights * 1.2 for weights in network.get_weights()])
    monkeypatch.setattr(to_onnx, "convert_to_onnx", lambda *_: (model_directory / "model.onnx").read_bytes())
    path = tmp_path / "model.onnx"
    path.write_text("earlier")
    with pytest.raises(InputError, match="same output as Keras"):
        export_model(other, "onnx", path)
    assert path.read_text() == "earlier"


def test_the_paper_preset_exports_but_is_not_compiled(random_network, tmp_path):
    network = random_network("paper", PaperSettings(filters=8, dilations=(1, 2, 1, 2, 1, 2)))
    export_model(network, "tflite", tmp_path / "model.tflite", "int8")
    assert open_backend(tmp_path / "model.tflite").step_size == network.step_size
    export_model(network, "onnx", tmp_path / "model.onnx")
    for format in ("web", "c", "android"):
        with pytest.raises(InputError, match="paper preset"):
            export(tmp_path, format)
        assert not (tmp_path / format).exists()
    with pytest.raises(InputError, match="paper preset"):
        Recognizer(tmp_path, compiled=True)


def test_rounding_the_onnx_file_equals_rounding_in_keras(network, model_directory, tmp_path):
    float_model = (model_directory / "model.onnx").read_bytes()
    rounded = round_kernels(float_model)
    assert rounded != float_model and round_kernels(rounded) == rounded
    (tmp_path / "rounded.onnx").write_bytes(rounded)
    export_model(network, "onnx", tmp_path / "int8.onnx", "int8")
    steps = make_probe_sequences(network.manifest)[0]
    actual, expected = (run_steps(tmp_path / name, steps) for name in ("rounded.onnx", "int8.onnx"))
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_the_onnx_file_also_works_in_float16(network, model_directory):
    """GPUs and mobile accelerators may use float16. ONNX Runtime's CPU kernels would upcast to float32."""
    model = onnx.load(model_directory / "model.onnx")
    float32, float16 = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16
    for tensor in model.graph.initializer:
        if tensor.data_type == float32:
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(np.float16(onnx.numpy_helper.to_array(tensor)), tensor.name)
            )
    for entry in (entry for node in model.graph.node for entry in node.attribute):
        if entry.name == "to" and entry.i == float32:
            entry.i = float16
    evaluator, state = ReferenceEvaluator(model), np.zeros((1, network.state_size), np.float16)
    steps = make_probe_sequences(network.manifest)[0]
    for step, expected in zip(steps, run_steps(model_directory / "model.onnx", steps), strict=True):
        output, state = evaluator.run(
            ["output", "next_state"], {"step": np.float16(step[None]), "state": state}
        )
        assert output.dtype == state.dtype == np.float16
        assert np.isfinite(output).all() and np.isfinite(state).all()
        np.testing.assert_allclose(
            output[0, layout.PROBABILITIES :], expected[layout.PROBABILITIES :], atol=0.02
        )
