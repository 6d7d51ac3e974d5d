"""Runs an .onnx model on ONNX Runtime."""

import os

import numpy as np
import onnxruntime

from gesture_early.runtime.backends.signature import check_shapes, read_manifest
from gesture_early.runtime.manifest import METADATA_KEY

# The Windows build ignores the variable, which gesture_early/__init__.py sets by default.
if os.environ.get("ORT_DISABLE_TELEMETRY") != "0":
    onnxruntime.disable_telemetry_events()


def create_session_options() -> onnxruntime.SessionOptions:
    """Returns options for one non-spinning thread, with no logging and no access to external files."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_reuse = False  # with tensors this small, the bookkeeping costs more than it saves
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # An ONNX weight may refer to an external file. No file can exist under this base directory.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return options


class OnnxBackend:
    def __init__(self, content: bytes, source: object) -> None:
        self._session = session = onnxruntime.InferenceSession(
            content, create_session_options(), providers=["CPUExecutionProvider"], enable_fallback=False
        )
        self.manifest = read_manifest(session.get_modelmeta().custom_metadata_map.get(METADATA_KEY), source)
        shapes = {tensor.name: tensor.shape for tensor in session.get_inputs() + session.get_outputs()}
        self.step_size, self.state_size, output_size = check_shapes(shapes, self.manifest, source)
        self._step = np.zeros(self.step_size, np.float32)
        self._output = np.zeros(output_size, np.float32)
        self._states = np.zeros((2, self.state_size), np.float32)
        # The two bindings alternate, so that the state is never copied.
        self._binding = self._create_binding(*self._states)
        self._next_binding = self._create_binding(*self._states[::-1])

    def step(self, step: np.ndarray) -> np.ndarray:
        self._step[:] = step
        self._session.run_with_iobinding(self._binding)
        self._binding, self._next_binding = self._next_binding, self._binding
        return self._output

    def clear(self) -> None:
        self._states.fill(0)

    def _create_binding(self, state: np.ndarray, next_state: np.ndarray) -> onnxruntime.IOBinding:
        """Returns an I/O binding that reads `state` and writes `next_state` in place."""
        binding = self._session.io_binding()
        for bind, name, row in (
            (binding.bind_input, "step", self._step),
            (binding.bind_input, "state", state),
            (binding.bind_output, "output", self._output),
            (binding.bind_output, "next_state", next_state),
        ):
            bind(name, "cpu", 0, np.float32, (1, len(row)), row.ctypes.data)
        return binding
