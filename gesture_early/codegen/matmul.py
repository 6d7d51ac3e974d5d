"""Lowers the graph's matrix products to calls of the kernels in gesture_early_products.h.

emx_onnx_cgen's products read weights column by column, which compilers can't vectorize, and they
support neither sparse nor int8 weights.
"""

import math

import numpy as np
import onnx_ir as ir

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import Input, get_constant, get_shape, is_constant
from gesture_early.codegen.literals import format_array, format_numbers
from gesture_early.runtime import quantization

OPERATOR = "Product"
DOMAIN = "gesture_early"
_MAX_SPARSE_DENSITY = 0.12  # above this fraction of nonzeros, the vectorized dense kernel is faster
_MAX_SPARSE_DIMENSION = 1 << 16  # GeEntry's indices are uint16_t
_GEMM_DEFAULTS = {"alpha": 1, "beta": 1, "transA": 0, "transB": 0}


def get_function_name(function_index: int) -> str:
    return f"product_{function_index}"


def replace_matmul_nodes(graph: ir.Graph, use_int8: bool) -> list[str]:
    """Replaces matrix products with OPERATOR nodes, and returns their C functions by function_index."""
    functions: list[str] = []
    for node in ir_utils.sort_nodes(graph):
        name, inputs = get_function_name(len(functions)), node.inputs
        _fold_int8_constant(node)
        if _is_row_by_constant(node):
            bias = get_constant(inputs[2]) if len(inputs) > 2 else None
            functions.append(_generate_constant_product(name, get_constant(inputs[1]), bias, use_int8))
            inputs = inputs[:1]
        elif node.op_type == "MatMul" and all(map(_is_single_matrix, inputs)):
            (rows, inner), columns = get_shape(inputs[0])[-2:], get_shape(inputs[1])[-1]
            functions.append(_generate_variable_product(name, rows, inner, columns))
        else:
            continue
        product = ir.node(OPERATOR, inputs, {"function_index": len(functions) - 1}, domain=DOMAIN)
        ir_utils.replace_value(node.outputs[0], product.outputs[0])
    return functions


def _is_row_by_constant(node: ir.Node) -> bool:
    """Whether `node` multiplies one row by a constant matrix, with an optional constant bias."""
    if node.op_type not in ("MatMul", "Gemm") or not all(map(is_constant, node.inputs[1:])):
        return False
    has_defaults = all(entry.value == _GEMM_DEFAULTS[name] for name, entry in node.attributes.items())
    matrix, row_shape = get_constant(node.inputs[1]), get_shape(node.inputs[0])
    return has_defaults and matrix.ndim == 2 and matrix.dtype == np.float32 and math.prod(row_shape[:-1]) == 1


def _is_single_matrix(value: Input) -> bool:
    """Whether `value` is a float matrix, with any leading dimensions of size 1."""
    shape = get_shape(value)
    return bool(value and value.dtype == ir.DataType.FLOAT) and len(shape) >= 2 and math.prod(shape[:-2]) == 1


def _fold_int8_constant(node: ir.Node) -> None:
    """Folds an int8 kernel's Mul(Cast(levels), scales) into one float32 constant."""
    if node.op_type == "Mul" and (cast := ir_utils.find_producer(node.inputs[0], "Cast")):
        levels, scales, kernel = get_constant(cast.inputs[0]), get_constant(node.inputs[1]), node.outputs[0]
        is_kernel = levels.shape == get_shape(kernel) and not kernel.is_graph_output()
        if is_kernel and levels.dtype == np.int8 and scales.dtype == np.float32:
            ir_utils.replace_value(kernel, ir_utils.make_constant(levels * scales))


def _generate_constant_product(name: str, matrix: np.ndarray, bias: np.ndarray | None, use_int8: bool) -> str:
    """Returns the C function `name` for row @ matrix + bias, with sparse, int8 or dense weights."""
    rows, columns = matrix.shape
    packed = quantization.quantize_losslessly(matrix) if use_int8 else None
    result = "sums[j]"
    is_sparse = np.count_nonzero(matrix) < _MAX_SPARSE_DENSITY * matrix.size
    if is_sparse and max(rows, columns) <= _MAX_SPARSE_DIMENSION:
        nonzeros = zip(*np.nonzero(matrix), format_numbers(matrix[matrix != 0]), strict=True)
        entries = [f"{{{row}, {column}, {weight}}}" for row, column, weight in nonzeros]
        tables = [format_array("GeEntry", f"{name}_entries", entries or ["{0, 0, 0}"])]
        call = f"ge_add_sparse_product(sums, row, {name}_entries, {len(entries)})"
    elif packed and packed.axis == 1:
        tables = [format_array("int8_t", f"{name}_levels", format_numbers(packed.levels))]
        tables.append(format_array("float", f"{name}_scales", format_numbers(packed.scales)))
        call = f"ge_add_int8_product(sums, row, {name}_levels, {rows}, {columns})"
        result += f" * {name}_scales[j]"
    else:
        tables = [format_array("float", f"{name}_weights", format_numbers(matrix))]
        call = f"ge_add_product(sums, row, {name}_weights, {rows}, {columns})"
    if bias is not None:
        biases = format_numbers(np.broadcast_to(bias, (1, columns)))
        tables.append(format_array("float", f"{name}_bias", biases))
        result += f" + {name}_bias[j]"
    return f"""{"".join(tables)}
static void {name}(const void *row, void *result) {{
    float sums[{columns}] = {{0}};
    {call};
    for (int j = 0; j < {columns}; j++) ((float *)result)[j] = {result};
}}
"""


def _generate_variable_product(name: str, rows: int, inner: int, columns: int) -> str:
    """Returns the C function `name` for a (rows, inner) @ (inner, columns) product of two variables."""
    return f"""static void {name}(const void *left, const void *right, void *result) {{
    memset(result, 0, {rows * columns} * sizeof(float));
    for (int i = 0; i < {rows}; i++) {{
        const float *row = (const float *)left + i * {inner};
        ge_add_product((float *)result + i * {columns}, row, right, {inner}, {columns});
    }}
}}
"""
