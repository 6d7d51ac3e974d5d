"""Embeds a manifest in a TFLite file."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from gesture_early.runtime.manifest import METADATA_KEY, Manifest


class _AligningBuilder(flatbuffers.Builder):
    """Aligns buffers to 16 bytes, which the schema requires and its Python bindings ignore."""

    def CreateNumpyVector(self, x: np.ndarray) -> int:
        if x.dtype == np.uint8:
            self.Prep(16, x.nbytes)
        return int(super().CreateNumpyVector(x))


def add_tflite_manifest(model: schema.ModelT, manifest: Manifest) -> bytes:
    """Sets `manifest` as the model's metadata, and returns the file's content."""
    entry = next((entry for entry in model.metadata if entry.name == METADATA_KEY.encode()), None)
    if entry is None:
        entry = schema.MetadataT(METADATA_KEY, len(model.buffers))
        model.metadata.append(entry)
        model.buffers.append(schema.BufferT())
    model.buffers[entry.buffer].data = np.frombuffer(manifest.to_json().encode(), np.uint8)
    builder = _AligningBuilder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
