"""Lists a model file's operators and checks their support in mobile runtimes."""

import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

_OPERATOR_TABLES = {"NNAPI": "nnapi_supported_ops.md", "Core ML": "coreml_supported_mlprogram_ops.md"}


@dataclass(frozen=True)
class OperatorProfile:
    runtime: str
    counts: dict[str, int]
    """Executed nodes per operator type, most frequent first."""
    unsupported_features: list[str]
    """Features that a stock mobile build of the runtime does not support."""
    notes: list[str]


def inspect_onnx_operators(content: bytes) -> OperatorProfile:
    """Counts operators by profiling one step, since parsing the graph would require the onnx package."""
    import onnxruntime

    from gesture_early.runtime.backends.onnx_runtime import create_session_options

    with tempfile.TemporaryDirectory() as directory:
        options = create_session_options()
        # Higher optimisation levels insert runtime-specific operators.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_profiling, options.profile_file_prefix = True, str(Path(directory, "profile"))
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        inputs = {tensor.name: np.zeros(tensor.shape, np.float32) for tensor in session.get_inputs()}
        session.run(None, inputs)
        profile = json.loads(Path(session.end_profiling()).read_text(encoding="utf-8"))
    counts = Counter(entry["args"]["op_name"] for entry in profile if entry["cat"] == "Node")
    notes = []
    tables = Path(onnxruntime.__file__).parent / "tools" / "mobile_helpers"
    for accelerator, table in _OPERATOR_TABLES.items():
        if (tables / table).exists():
            supported = set(re.findall(r"ai\.onnx:(\w+)", (tables / table).read_text(encoding="utf-8")))
            if unsupported := sorted(set(counts) - supported):
                notes.append(f"prefer the CPU to {accelerator}, whose list lacks {len(unsupported)} of these")
    # Mobile builds have every standard operator, and loading has shown that the file needs no other.
    return OperatorProfile(f"ONNX Runtime {onnxruntime.__version__}", dict(counts.most_common()), [], notes)


def inspect_tflite_operators(content: bytes) -> OperatorProfile:
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(content)
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    codes = [model.operatorCodes[node.opcodeIndex] for graph in model.subgraphs for node in graph.operators]
    counts = Counter(names[max(code.builtinCode, code.deprecatedBuiltinCode)] for code in codes)
    custom_names = sorted({code.customCode.decode() for code in codes if code.customCode})
    unsupported = [f"the custom operator {name}" for name in custom_names]
    notes = [] if unsupported else ["builtin operators only, so no Flex delegate is needed"]
    runtime = f"LiteRT {version('ai-edge-litert')}"
    return OperatorProfile(runtime, dict(counts.most_common()), unsupported, notes)
