"""Validates that an untrusted ONNX graph is safe to convert to C."""

import math

import numpy as np
import onnx
import onnx_ir as ir
from onnx import AttributeProto, TensorProto, defs, helper, numpy_helper

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import OPSET, get_shape, is_constant, make_constant, make_op
from gesture_early.runtime.backends.signature import INPUT_NAMES, OUTPUT_NAMES

MAX_NODES = 2000
MAX_WEIGHTS = 1 << 23
MAX_STACK_VALUES = 1 << 17
"""A step stores its intermediate tensors on the stack."""

_GATHER_OPS = {"Gather", "GatherElements"}
_ARITHMETIC_OPS = {
    *("Abs", "Add", "Ceil", "Clip", "Cos", "Div", "Exp", "Floor", "Log", "Max", "Min", "Mul", "Neg", "Pow"),
    *("Reciprocal", "Round", "Sign", "Sin", "Sqrt", "Sub", "Sum", "Gemm", "MatMul"),
    *("HardSigmoid", "LeakyRelu", "LogSoftmax", "Relu", "Sigmoid", "Softmax", "Softplus", "Tanh"),
    *("And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or", "Where", "Xor"),
    *("ArgMax", "ArgMin", "Cast", "Concat", "GlobalMaxPool", "Identity", "Transpose"),
}
# Their inputs after the first are shapes, axes or bounds, and must be constants.
_SHAPE_OPS = {
    *("CumSum", "Expand", "Flatten", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Unsqueeze"),
    *(f"Reduce{kind}" for kind in ("L1", "L2", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")),
}
_ALLOWED_TYPES = {TensorProto.FLOAT, TensorProto.INT8, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL}
_NUMERIC_ATTRIBUTES = {AttributeProto.INT, AttributeProto.INTS, AttributeProto.FLOAT}


def load_validated_graph(content: bytes) -> ir.Graph:
    """Parses an ONNX file and re-infers its shapes. Raises ValueError if the graph is unsupported.

    The result has only allowed operators and numeric data. `serialize_graph` then replaces all of its names.
    """
    model = onnx.load_from_string(content)
    if [(opset.domain, opset.version) for opset in model.opset_import] != [("", OPSET)]:
        opsets = {opset.domain: opset.version for opset in model.opset_import}
        raise ValueError(f"opset_import must be only the default domain at version {OPSET}, got {opsets}")
    if len(model.graph.node) > MAX_NODES:
        raise ValueError(f"the node count must be at most {MAX_NODES:,}, got {len(model.graph.node):,}")
    graph = ir_utils.load_graph(helper.make_model(_copy_graph(model.graph), opset_imports=model.opset_import))
    if missing := [output.name for output in graph.outputs if not output.producer()]:
        raise ValueError(f"every output must be produced by a node, but {missing} are not")
    for node in ir_utils.sort_nodes(graph):
        if node.op_type in _SHAPE_OPS and not all(map(is_constant, filter(None, node.inputs[1:]))):
            raise ValueError(f"the inputs of {node.op_type} after the first must be constants")
        if node.op_type in _GATHER_OPS:
            _clip_indices(node)
    return graph


def _copy_graph(graph: onnx.GraphProto) -> onnx.GraphProto:
    """Copies only validated fields, so that tensor names are the file's only text that remains."""
    if (weight_count := sum(math.prod(tensor.dims) for tensor in graph.initializer)) > MAX_WEIGHTS:
        raise ValueError(f"the weight count must be at most {MAX_WEIGHTS:,}, got {weight_count:,}")
    kinds = {(tensor.data_type in _ALLOWED_TYPES, tensor.data_location) for tensor in graph.initializer}
    if graph.sparse_initializer or not kinds <= {(True, TensorProto.DEFAULT)}:
        raise ValueError("initializers must be dense, embedded, and float32, int8, int32, int64 or bool")
    tensors = [numpy_helper.from_array(numpy_helper.to_array(old), old.name) for old in graph.initializer]
    dimensions = {value.name: value.type.tensor_type.shape.dim for value in (*graph.input, *graph.output)}
    signature = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [size.dim_value for size in dimensions[name]])
        for name in (*INPUT_NAMES, *OUTPUT_NAMES)
    ]
    return helper.make_graph(list(map(_copy_node, graph.node)), "", signature[:2], signature[2:], tensors)


def _copy_node(node: onnx.NodeProto) -> onnx.NodeProto:
    """Allows only known operators and numeric schema attributes, which emx_onnx_cgen copies into comments."""
    attributes = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    is_known = not node.domain and node.op_type in _GATHER_OPS | _ARITHMETIC_OPS | _SHAPE_OPS
    matches_schema = is_known and attributes.keys() <= defs.get_schema(node.op_type, OPSET).attributes.keys()
    is_numeric = all(entry.type in _NUMERIC_ATTRIBUTES for entry in node.attribute)
    if not (matches_schema and is_numeric and attributes.get("to", TensorProto.FLOAT) in _ALLOWED_TYPES):
        raise ValueError(f"the operator {node.op_type!r}, or one of its attributes, is not supported")
    return helper.make_node(node.op_type, node.input, node.output, **attributes)


def check_stack_size(graph: ir.Graph) -> None:
    """Raises ValueError if the intermediate tensors exceed MAX_STACK_VALUES. Call it after all rewrites."""
    sizes = [math.prod(get_shape(value)) for node in ir_utils.sort_nodes(graph) for value in node.outputs]
    if 0 in sizes:
        raise ValueError("every tensor must have a static, nonzero size")
    if sum(sizes) > MAX_STACK_VALUES:
        raise ValueError(f"a step may use {MAX_STACK_VALUES // 256} KB of stack, got {sum(sizes) // 256} KB")


def _clip_indices(node: ir.Node) -> None:
    """Clips a gather's indices into range: unlike ONNX Runtime, the generated code has no bounds checks."""
    data, indices = node.inputs
    size, shape = get_shape(data)[node.attributes.get_int("axis", 0)], get_shape(indices)
    if is_constant(indices):
        node.replace_input_with(1, make_constant(ir_utils.get_constant(indices).clip(-size, size - 1)))
    else:
        int64_indices = make_op("Cast", [indices], shape, to=TensorProto.INT64)
        bounds = [make_constant(bound, np.int64) for bound in (-size, size - 1)]
        node.replace_input_with(1, make_op("Clip", [int64_indices, *bounds], shape))
