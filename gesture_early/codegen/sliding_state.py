"""Avoids copying the whole state at each step in C, which would take about as long as the arithmetic.

Most of the next state is delay lines: the previous state shifted by one layer's width. The host slides a
window along its buffer by that amount, and the model outputs only the spans that change in another way.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import onnx_ir as ir

from gesture_early.codegen import ir_utils
from gesture_early.codegen.ir_utils import Input, find_producer, get_shape, make_constant, make_op


@dataclass(frozen=True)
class SlidingLayout:
    """How the state changes at each step: a left shift by `slide_size` floats, then the changed spans."""

    slide_size: int
    changed_spans: list[tuple[int, int]]
    """(start, size) pairs, in floats."""


def rewrite_sliding_state(graph: ir.Graph) -> SlidingLayout:
    """Replaces the output `next_state` with `changes`, which gesture_early_model.h specifies."""
    old_starts = _replace_state_splits(graph)
    slices, state_factor = _find_next_state_slices(graph.inputs[1], graph.outputs[1])
    sizes = [get_shape(value)[1] for value in slices]
    starts = [0, *accumulate(sizes[:-1])]
    shifts = [old_starts.get(value, -1) - start for value, start in zip(slices, starts, strict=True)]
    size_by_shift: Counter[int] = Counter()
    for shift, size in zip(shifts, sizes, strict=True):
        if shift >= 0:
            size_by_shift[shift] += size
    slide = max(size_by_shift, key=size_by_shift.__getitem__, default=0)
    changed_indices = [i for i, shift in enumerate(shifts) if shift != slide]
    changes = ir.val("changes", ir.DataType.FLOAT, (1, sum(sizes[i] for i in changed_indices) + 1))
    ir.node("Concat", [*(slices[i] for i in changed_indices), state_factor], {"axis": 1}, outputs=[changes])
    graph.outputs[1] = changes
    return SlidingLayout(slide, [(starts[i], sizes[i]) for i in changed_indices])


def _replace_state_splits(graph: ir.Graph) -> dict[Input, int]:
    """Replaces each Split of the state with Slices, so unused ones are pruned. Returns each one's start."""
    state = graph.inputs[1]
    starts: dict[Input, int] = {}
    for node in state.consumers():
        if node.op_type == "Split" and node.attributes.get_int("axis") == 1:
            end = 0
            for value in node.outputs:
                start, end = end, end + get_shape(value)[1]
                bounds = [make_constant([bound], np.int64) for bound in (start, end, 1)]
                state_slice = make_op("Slice", [state, *bounds])
                ir_utils.replace_value(value, state_slice)
                starts[state_slice] = start
    return starts


def _find_next_state_slices(state: ir.Value, next_state: ir.Value) -> tuple[list[Input], Input]:
    """Returns (slices, factor) such that next_state = concat(slices) * factor."""
    if (product := find_producer(next_state, "Mul")) and get_shape(product.inputs[1]) == (1, 1):
        concat = find_producer(product.inputs[0], "Concat")
        if concat and concat.attributes.get_int("axis") == 1 and concat.outputs[0].shape == state.shape:
            return list(concat.inputs), product.inputs[1]
    return [next_state], make_constant([[1]], np.float32)
