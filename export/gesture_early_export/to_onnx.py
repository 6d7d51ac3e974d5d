"""Converts the step graph to ONNX."""

import onnx
import onnx_ir as ir
import tf2onnx

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import OPSET, get_constant, make_constant, make_op
from gesture_early.models.network import GestureNetwork
from gesture_early.runtime import quantization
from gesture_early_export.metadata import add_onnx_manifest
from gesture_early_export.onnx_rewrites import optimize_graph
from gesture_early_export.step_graph import build_step_function


def convert_to_onnx(network: GestureNetwork, use_int8: bool) -> bytes:
    """Returns the ONNX file. `use_int8` stores constants as int8 where that is lossless."""
    function = build_step_function(network)
    converted, _ = tf2onnx.convert.from_function(function, function.input_signature, opset=OPSET)
    graph = ir_utils.load_graph(converted)
    optimize_graph(graph)
    if use_int8:
        _quantize_constants(graph)
    model = ir_utils.serialize_graph(graph)
    onnx.checker.check_model(model, full_check=True)
    return add_onnx_manifest(model, network.manifest)


def _quantize_constants(graph: ir.Graph) -> None:
    """Stores constants as int8 with a Cast and a Mul, which ONNX Runtime folds, unlike DequantizeLinear."""
    for value in {value for node in ir_utils.sort_nodes(graph) for value in node.inputs if value}:
        if packed := quantization.quantize_losslessly(get_constant(value)):
            levels = make_op("Cast", [make_constant(packed.levels)], to=onnx.TensorProto.FLOAT)
            ir_utils.replace_value(value, make_op("Mul", [levels, make_constant(packed.scales)]))
