"""Runs a model's ONNX graph on a batch of streams."""

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import get_shape, is_constant, make_constant, make_op
from gesture_early.runtime.backends.onnx_runtime import create_session_options

_BATCH_SIZE = 64


class BatchedGraph:
    """Rewrites the leading axis of length 1, which export keeps on every tensor, as a batch axis.

    A graph without that axis fails to load or gives wrong outputs, so compare with the unbatched model.
    """

    def __init__(self, content: bytes) -> None:
        graph = ir_utils.load_graph(onnx.load_from_string(content))
        sizes = {value.name: get_shape(value)[1] for value in graph.outputs}
        self._state_size, self._output_size = sizes["next_state"], sizes["output"]
        for node in list(graph):
            result = node.outputs[0]
            if node.op_type == "Reshape":
                node.replace_input_with(1, make_constant([-1, *get_shape(result)[1:]], np.int64))
            elif node.attributes.get_int("transB") and not is_constant(node.inputs[1]):
                product = make_op("Mul", node.inputs)  # the Gemm becomes a dot product per stream
                ir_utils.replace_value(result, make_op("ReduceSum", [product, make_constant([1], np.int64)]))
        for value in (*graph.inputs, *graph.outputs):
            value.shape = ir.Shape(["streams", get_shape(value)[1]])
        model = ir_utils.serialize_graph(graph)
        options = create_session_options()
        options.enable_mem_reuse = True
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"], enable_fallback=False
        )

    def run(self, streams: list[np.ndarray]) -> list[np.ndarray]:
        """Maps each stream's steps, (step_count, step_size), to its outputs, (step_count, output_size)."""
        outputs: dict[int, np.ndarray] = {}
        order = sorted(range(len(streams)), key=lambda index: -len(streams[index]))
        for offset in range(0, len(streams), _BATCH_SIZE):
            indices = order[offset : offset + _BATCH_SIZE]
            outputs.update(zip(indices, self._run_batch([streams[index] for index in indices]), strict=True))
        return [outputs[index] for index in range(len(streams))]

    def _run_batch(self, streams: list[np.ndarray]) -> list[np.ndarray]:
        """`streams` must be sorted by decreasing length, so that the active streams are always a prefix."""
        lengths = np.array([len(steps) for steps in streams])
        steps, starts = np.concatenate(streams), np.cumsum(lengths) - lengths
        outputs = np.empty((len(steps), self._output_size), np.float32)
        state = np.zeros((len(streams), self._state_size), np.float32)
        for step_index in range(lengths[0]):
            rows = starts[lengths > step_index] + step_index
            inputs = {"step": steps[rows], "state": state[: len(rows)]}
            outputs[rows], state = self._session.run(["output", "next_state"], inputs)
        return np.split(outputs, starts[1:])
