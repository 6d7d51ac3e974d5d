"""Exact graph rewrites that reduce step time. At this size, ONNX Runtime's per-node overhead dominates."""

import math

import numpy as np
import onnx_ir as ir

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import Input, find_producer, get_constant, get_shape, make_op

_MAX_SHORT_SIZE = 64


def optimize_graph(graph: ir.Graph) -> None:
    """Applies every rewrite of this module to `graph`, in place."""
    for rewrite in (_fuse_summed_product, _fuse_argmax, _fuse_clip, _merge_views, _replace_short_slice):
        for node in ir_utils.sort_nodes(graph):
            if replacement := rewrite(node):
                ir_utils.replace_value(node.outputs[0], replacement)
    _fuse_affine_ops(graph, next(value for value in graph.inputs if value.name == "step"))


def _make_reshape(source: Input, shape: tuple[int, ...]) -> ir.Value:
    return make_op("Reshape", [source, ir_utils.make_constant(shape, np.int64)], shape)


def _find_view_source(value: Input) -> Input:
    """Returns the input of the chain of shape-only nodes that ends at `value`, or `value` if it has none."""
    node = find_producer(value, "Reshape", "Squeeze", "Unsqueeze", "Slice")
    if node and node.op_type == "Slice":
        is_forward = all((get_constant(steps) > 0).all() for steps in node.inputs[4:])
        if not is_forward or get_shape(node.inputs[0]) != get_shape(value):
            return value
    return _find_view_source(node.inputs[0]) if node else value


def _merge_views(node: ir.Node) -> ir.Value | None:
    """Collapses a chain of shape-only nodes that ends at `node` into at most one Reshape."""
    result = node.outputs[0]
    source, shape = _find_view_source(result), get_shape(result)
    if source is None or source is result or 0 in shape:  # 0 means that shape inference failed
        return None
    if get_shape(source) == shape and not result.is_graph_output():
        result.replace_all_uses_with(source)
    return _make_reshape(source, shape)


def _replace_short_slice(node: ir.Node) -> ir.Value | None:
    """Replaces a short single-axis Slice with a Gather, because Slice recomputes its bounds at every run."""
    if node.op_type != "Slice" or len(node.inputs) < 4:
        return None
    is_strided = any((get_constant(steps) != 1).any() for steps in node.inputs[4:])
    if is_strided or not 0 < math.prod(get_shape(node.outputs[0])) <= _MAX_SHORT_SIZE:
        return None
    shape = get_shape(node.inputs[0])
    bounds = zip(*(get_constant(value).tolist() for value in node.inputs[1:4]), strict=True)
    indices_by_axis = {axis: range(shape[axis])[start:end] for start, end, axis in bounds}
    axes = [axis for axis, indices in indices_by_axis.items() if len(indices) < shape[axis]]
    if len(axes) != 1:
        return None
    gathered = ir_utils.make_constant(indices_by_axis[axes[0]], np.int64)
    return make_op("Gather", [node.inputs[0], gathered], axis=axes[0])


def _fuse_summed_product(node: ir.Node) -> ir.Value | None:
    """Replaces ReduceSum(left * right) with ReduceSumSquare, Gemm or MatMul."""
    if node.op_type != "ReduceSum" or not (product := find_producer(node.inputs[0], "Mul")):
        return None
    (left, right), axes = product.inputs, get_constant(node.inputs[-1]).tolist()
    left_shape, right_shape, shape = map(get_shape, (left, right, node.outputs[0]))
    if axes and left is right:
        return make_op("ReduceSumSquare", [left], axes=axes, keepdims=node.attributes.get_int("keepdims", 1))
    if len(left_shape) != len(right_shape) or left_shape[:1] != (1,) or right_shape[0] != 1:
        return None
    if axes == [2] and left_shape == (1, 1, right_shape[2]):
        matrices = [_make_reshape(left, left_shape[1:]), _make_reshape(right, right_shape[1:])]
        return _make_reshape(make_op("Gemm", matrices, right_shape[:2], transB=1), shape)
    if axes != [1] or left_shape[1] != right_shape[1]:
        return None
    if len(left_shape) == 2 and shape == (1, 1):
        return make_op("Gemm", [left, right], transB=1)
    if left_shape[-1] != 1 or math.prod(right_shape[2:-1]) != 1:
        return None
    rows, columns = math.prod(left_shape[2:]), right_shape[-1]
    # ONNX Runtime folds the Transpose into the MatMul.
    transposed = make_op("Transpose", [_make_reshape(left, (*left_shape[:2], rows))], perm=[0, 2, 1])
    matrices = [transposed, _make_reshape(right, (*left_shape[:2], columns))]
    return _make_reshape(make_op("MatMul", matrices, (1, rows, columns)), shape)


def _fuse_argmax(node: ir.Node) -> ir.Value | None:
    """Replaces max((row >= max(row)) * indices), the network's converter-safe argmax, with ArgMax."""
    if (
        node.op_type == "ReduceMax"
        and (product := find_producer(node.inputs[0], "Mul"))
        and (mask := find_producer(product.inputs[0], "Cast"))
        and (comparison := find_producer(mask.inputs[0], "GreaterOrEqual"))
        and (row_max := find_producer(comparison.inputs[1], "ReduceMax"))
        and (row := row_max.inputs[0]) is comparison.inputs[0]
        and get_shape(row)[:-1] == (1,)
        and get_shape(row_max.outputs[0]) == get_shape(node.outputs[0]) == (1, 1)
        and np.array_equal(get_constant(product.inputs[1]), range(get_shape(row)[1]))
    ):
        return make_op("Cast", [make_op("ArgMax", [row], axis=1, select_last_index=1)], to=ir.DataType.FLOAT)
    return None


def _fuse_clip(node: ir.Node) -> ir.Value | None:
    """Replaces Max(Min(x, high), low) with one node, if the bounds are constant scalars."""
    if node.op_type != "Max" or not (upper := find_producer(node.inputs[0], "Min")):
        return None
    low, high = get_constant(node.inputs[1]), get_constant(upper.inputs[1])
    if low.ndim or high.ndim or low > high:
        return None
    if (low, high) == (0, 1):  # ONNX Runtime fuses HardSigmoid, but not Clip, into a preceding Gemm
        return make_op("HardSigmoid", [upper.inputs[0]], alpha=1.0, beta=0.0)
    return make_op("Clip", [upper.inputs[0], node.inputs[1], upper.inputs[1]])


def _fuse_affine_ops(graph: ir.Graph, source: ir.Value) -> None:
    """Replaces all slices, sums and differences of the short row `source` with one Gemm and one Split."""
    if (size := get_shape(source)[1]) > _MAX_SHORT_SIZE:
        return
    identity = np.eye(size + 1, dtype=np.float32)
    matrices: dict[Input, np.ndarray] = {source: identity[:, :-1]}  # value = [source, 1] @ its matrix
    scalars = (value for value in graph.initializers.values() if get_shape(value) == ())
    matrices |= {value: identity[:, -1:] * get_constant(value) for value in scalars}
    used: dict[ir.Value, np.ndarray] = {}
    for node in ir_utils.sort_nodes(graph):
        parts = [matrices[value] for value in node.inputs if value in matrices]
        is_on_columns = node.inputs[0] in matrices and node.attributes.get_int("axis") == 1
        if node.op_type in ("Add", "Sub") and len(parts) == 2:
            results = [parts[0] + parts[1] if node.op_type == "Add" else parts[0] - parts[1]]
        elif node.op_type == "Split" and is_on_columns:
            results = np.split(parts[0], np.cumsum([get_shape(value)[1] for value in node.outputs[:-1]]), 1)
        elif node.op_type == "Gather" and is_on_columns and len(get_shape(node.outputs[0])) == 2:
            results = [parts[0][:, get_constant(node.inputs[1])]]
        else:
            computed = (value for value in node.inputs if value and value.producer())
            used |= {value: matrices[value] for value in computed if value in matrices}
            continue
        matrices.update(zip(node.outputs, results, strict=True))
    if len(used) > 1:
        combined = np.hstack(list(used.values()))
        weights, bias = map(ir_utils.make_constant, (combined[:-1], combined[-1]))
        row = make_op("Gemm", [source, weights, bias])
        sizes = ir_utils.make_constant([matrix.shape[1] for matrix in used.values()], np.int64)
        split = ir.node("Split", [row, sizes], {"axis": 1}, num_outputs=len(used))
        ir.convenience.replace_all_uses_with(list(used), split.outputs)
