"""Embeds a manifest in a model file, without TensorFlow."""

import onnx

from gesture_early.runtime.backends import detect_model_format
from gesture_early.runtime.manifest import METADATA_KEY, Manifest


def add_onnx_manifest(model: onnx.ModelProto, manifest: Manifest) -> bytes:
    """Sets `manifest` as the model's metadata, and returns the file's content."""
    onnx.helper.set_model_props(model, {METADATA_KEY: manifest.to_json()})
    return model.SerializeToString()


def replace_manifest(content: bytes, manifest: Manifest) -> bytes:
    """Returns the ONNX or TFLite file `content` with `manifest` instead of its current one."""
    if detect_model_format(content) == "tflite":
        from gesture_early_export.tflite_metadata import add_tflite_manifest, schema

        return add_tflite_manifest(schema.ModelT.InitFromPackedBuf(content), manifest)
    return add_onnx_manifest(onnx.load_from_string(content), manifest)
