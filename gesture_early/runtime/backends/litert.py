"""Runs a .tflite model on LiteRT."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from gesture_early.errors import InputError
from gesture_early.runtime.backends.signature import check_shapes, read_manifest
from gesture_early.runtime.manifest import METADATA_KEY


def _find_embedded_manifest(model: schema.Model) -> bytes | None:
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() == METADATA_KEY.encode():
            return model.Buffers(entry.Buffer()).DataAsNumpy().tobytes()
    return None


class LiteRtBackend:
    def __init__(self, content: bytes, source: object) -> None:
        model = schema.Model.GetRootAs(content)
        self.manifest = read_manifest(_find_embedded_manifest(model), source)
        if model.ExternalBuffersLength():
            raise InputError(f"{source}: it refers to other files, and a model must be self-contained")
        self._interpreter = interpreter = Interpreter(model_content=content, num_threads=1)
        runner = interpreter.get_signature_runner()
        tensors = {**runner.get_input_details(), **runner.get_output_details()}
        del runner  # the interpreter refuses to run while another object references its memory
        shapes = {name: tensor["shape"].tolist() for name, tensor in tensors.items()}
        self.step_size, self.state_size, output_size = check_shapes(shapes, self.manifest, source)
        interpreter.allocate_tensors()
        self._step, self._state, self._result, self._next_state = (
            interpreter.tensor(tensors[name]["index"]) for name in ("step", "state", "output", "next_state")
        )
        self._output = np.zeros(output_size, np.float32)
        self.clear()

    def step(self, step: np.ndarray) -> np.ndarray:
        self._step()[0] = step
        self._interpreter.invoke()
        self._state()[:] = self._next_state()
        self._output[:] = self._result()
        return self._output

    def clear(self) -> None:
        self._state().fill(0)
