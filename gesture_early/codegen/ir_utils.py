"""Helpers for rewriting `onnx_ir` graphs with static shapes. New nodes join a graph in `sort_nodes`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, RemoveUnusedOpsetsPass

OPSET = 17
IR_VERSION = 8
type Input = ir.Value | None
"""A node's input. None is an omitted optional input."""


def load_graph(model: onnx.ModelProto) -> ir.Graph:
    """Returns the graph with inferred shapes. Raises InferenceError, which ShapeInferencePass only logs."""
    return ir.from_proto(onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)).graph


def get_shape(value: Input) -> tuple[int, ...]:
    """An unknown dimension is 0, and an unknown shape is (0,)."""
    if value is None or value.shape is None:
        return (0,)
    return tuple(size if isinstance(size, int) else 0 for size in value.shape)


def is_constant(value: Input) -> bool:
    """Whether `value` has embedded data. External data is never read."""
    return value is not None and isinstance(value.const_value, ir.Tensor | ir.TensorProtoTensor)


def get_constant(value: Input) -> np.ndarray:
    """Returns the data of `value`, or an empty array unless `is_constant(value)`."""
    return np.asarray(value.const_value if value and is_constant(value) else ())


def find_producer(value: Input, *op_types: str) -> ir.Node | None:
    """Returns the node that produces `value`, or None unless its type is in `op_types`."""
    return node if value and (node := value.producer()) and node.op_type in op_types else None


def make_constant(data: Any, dtype: Any = None) -> ir.Value:
    return ir.val(None, const_value=ir.tensor(np.asarray(data, dtype)))


def make_op(
    op_type: str, inputs: Sequence[Input], shape: Sequence[int] | None = None, **attributes: Any
) -> ir.Value:
    """Returns the output of a new node."""
    return ir.node(op_type, inputs, attributes, outputs=[ir.val(None, shape=shape)]).outputs[0]


def replace_value(old: ir.Value, new: ir.Value) -> None:
    """Replaces every use of `old` with `new`, which takes its name, shape and type."""
    new.name, new.shape, new.type = old.name, old.shape, old.type
    old.replace_all_uses_with(new, replace_graph_outputs=True)


def sort_nodes(graph: ir.Graph) -> list[ir.Node]:
    """Sets the graph's nodes to those that its outputs depend on, and returns them in topological order.

    The order depends only on the graph's structure, because tf2onnx's order varies between runs.
    """
    nodes: dict[ir.Node, None] = {}
    pending = list(graph.outputs)
    while pending:
        if (node := pending.pop().producer()) and node not in nodes:
            nodes[node] = None
            pending += filter(None, node.inputs)
    graph.remove(list(graph))
    graph.extend(reversed(nodes))
    graph.sort()
    return list(graph)


def serialize_graph(graph: ir.Graph) -> onnx.ModelProto:
    """Gives the internal tensors short, deterministic names, drops their shapes, and returns the model."""
    values: dict[ir.Value, None] = {}
    for node in sort_nodes(graph):
        node.name = None
        values |= dict.fromkeys(filter(None, (*node.inputs, *node.outputs)))
    graph.initializers.clear()
    for index, value in enumerate(values):
        if not (value.is_graph_input() or value.is_graph_output()):
            value.name = f"t{index}"
            if not ((producer := value.producer()) and producer.domain):  # a custom operator has no inference
                value.shape = value.type = None
        if is_constant(value):
            graph.register_initializer(value)
    graph.name = "gesture_early"
    model = ir.Model(graph, ir_version=IR_VERSION, producer_name="gesture-early")
    passes = ir.passes.Sequential(ClearMetadataAndDocStringPass(), RemoveUnusedOpsetsPass())
    return ir.to_proto(passes(model).model)
