"""Generates C from a model's ONNX file, compiles it, and runs the library as a `Host`."""
