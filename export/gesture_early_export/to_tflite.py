"""Converts the step graph to TFLite, with builtin operators only."""

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from gesture_early.models.network import GestureNetwork
from gesture_early.runtime import quantization
from gesture_early.runtime.backends.signature import INPUT_NAMES, OUTPUT_NAMES
from gesture_early_export.step_graph import build_step_function
from gesture_early_export.tflite_metadata import add_tflite_manifest

_PER_CHANNEL_DEQUANTIZE_VERSION = 5


def convert_to_tflite(network: GestureNetwork, use_int8: bool) -> bytes:
    """Returns the TFLite file. `use_int8` stores constants as int8 where that is lossless."""
    function = build_step_function(network)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    model = schema.ModelT.InitFromPackedBuf(converter.convert())
    _set_signature(model, network.state_size)
    if use_int8:
        _quantize_constants(model)
    return add_tflite_manifest(model, network.manifest)


def _quantize_constants(model: schema.ModelT) -> None:
    """Stores constants as int8 where that is lossless. XNNPACK dequantizes them once, at load time."""
    graph = model.subgraphs[0]
    dequantize = schema.BuiltinOperator.DEQUANTIZE
    operator_code = schema.OperatorCodeT(dequantize, None, _PER_CHANNEL_DEQUANTIZE_VERSION, dequantize)
    model.operatorCodes.append(operator_code)
    for index, tensor in enumerate(list(graph.tensors)):
        data = model.buffers[tensor.buffer].data
        if data is None or tensor.type != schema.TensorType.FLOAT32:
            continue
        values = np.frombuffer(data.tobytes(), np.float32).reshape(tensor.shape)
        if packed := quantization.quantize_losslessly(values):
            levels = schema.TensorT(tensor.shape, schema.TensorType.INT8, len(model.buffers))
            levels.quantization = schema.QuantizationParametersT(quantizedDimension=packed.axis)
            levels.quantization.scale = packed.scales.ravel()
            levels.quantization.zeroPoint = np.zeros(packed.scales.size, np.int64)
            operator = schema.OperatorT(len(model.operatorCodes) - 1, [len(graph.tensors)], [index])
            graph.operators.insert(0, operator)
            graph.tensors.append(levels)
            model.buffers.append(schema.BufferT(packed.levels.ravel().view(np.uint8)))
            tensor.buffer = 0  # the empty buffer: the tensor is now computed
    used_buffers = {tensor.buffer for tensor in graph.tensors} | {entry.buffer for entry in model.metadata}
    for index in set(range(len(model.buffers))) - used_buffers:
        model.buffers[index] = schema.BufferT()


def _set_signature(model: schema.ModelT, state_size: int) -> None:
    """Replaces the converter's arbitrary input and output names and order with the documented signature."""
    graph = model.subgraphs[0]
    for tensor in graph.tensors:
        tensor.name = tensor.quantization = None

    def assign_names(indices: np.ndarray, names: tuple[str, str]) -> list[schema.TensorMapT]:
        """Names the two tensors at `indices`, the state last, and returns their signature entries."""
        state_last = sorted(indices, key=lambda index: graph.tensors[index].shape[1] == state_size)
        for name, index in zip(names, state_last, strict=True):
            graph.tensors[index].name = name
        return list(map(schema.TensorMapT, names, state_last, strict=True))

    inputs, outputs = assign_names(graph.inputs, INPUT_NAMES), assign_names(graph.outputs, OUTPUT_NAMES)
    graph.inputs, graph.outputs = ([entry.tensorIndex for entry in entries] for entries in (inputs, outputs))
    model.signatureDefs = [schema.SignatureDefT(inputs, outputs, "serving_default")]
