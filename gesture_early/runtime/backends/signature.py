"""Validates the manifest and tensor shapes that a model file of either format declares."""

from gesture_early.errors import InputError
from gesture_early.runtime import layout
from gesture_early.runtime.manifest import Manifest

INPUT_NAMES = ("step", "state")
OUTPUT_NAMES = ("output", "next_state")
MAX_TENSOR_VALUES = 1 << 24


def read_manifest(text: str | bytes | None, source: object) -> Manifest:
    """Parses the text stored under METADATA_KEY, which is None if the file has none."""
    if text is None:
        raise InputError(f"{source}: it has no manifest, so it is not a model from `gesture-early export`")
    return Manifest.from_json(text, source)


def check_shapes(shapes: dict[str, list[int]], manifest: Manifest, source: object) -> tuple[int, int, int]:
    """Returns the sizes of step, state and output. Raises InputError if `shapes` contradict `manifest`."""
    step_size = layout.STEP_SIZE if manifest.traits.is_portable else shapes["step"][-1]
    state_size = shapes["state"][-1]
    sizes = step_size, state_size, layout.PROBABILITIES + len(manifest.labels)
    expected = dict(zip(INPUT_NAMES + OUTPUT_NAMES, ([1, n] for n in (*sizes, state_size)), strict=True))
    if shapes != expected or max(sizes) > MAX_TENSOR_VALUES:
        raise InputError(f"{source}: the model's inputs and outputs don't match its manifest")
    return sizes
