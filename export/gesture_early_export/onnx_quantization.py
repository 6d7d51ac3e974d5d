"""Rounds the learnt kernels of an ONNX file to their int8 grid, without TensorFlow."""

import numpy as np
import onnx
import onnx_ir as ir

from gesture_early.codegen.ir_utils import get_constant
from gesture_early.runtime import quantization

_MIN_KERNEL_DENSITY = 0.9  # excludes the fixed matrices of the features and the commit rule, which are sparse


def round_kernels(content: bytes) -> bytes:
    """Returns the ONNX file with rounded kernels, or `content` itself if training already rounded them."""
    model = ir.from_proto(onnx.load_from_string(content))
    is_changed = False
    for node in model.graph:
        is_product = node.op_type in ("MatMul", "Gemm") and not node.attributes.get_int("transB")
        if is_product and (kernel := node.inputs[1]):
            weights = get_constant(kernel)
            is_dense = np.count_nonzero(weights) > _MIN_KERNEL_DENSITY * weights.size
            if is_dense and not quantization.quantize_losslessly(weights):
                rounded = quantization.round_weights(weights)
                is_changed |= rounded is not weights
                kernel.const_value = ir.tensor(rounded)
    return ir.to_proto(model).SerializeToString() if is_changed else content
