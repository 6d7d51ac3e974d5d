"""Builds the files of the C, Android and npm packages, verified against ONNX Runtime."""

from functools import partial
from pathlib import Path

from gesture_early.codegen.compiler import compile_sources
from gesture_early.codegen.host import CompiledHost
from gesture_early.codegen.sources import FileContents, build_library_sources, read_bindings, read_files
from gesture_early_export.host_verification import check_against_onnx

_TEMPLATE_DIRECTORY = Path(__file__).parent
WEB_SOURCES = _TEMPLATE_DIRECTORY / "web"


def build_c_package(model: bytes, source: object, use_int8: bool) -> FileContents:
    return _build_verified_sources(model, source, use_int8) | read_files(_TEMPLATE_DIRECTORY / "c")


def build_android_package(model: bytes, source: object, use_int8: bool) -> FileContents:
    sources = _build_verified_sources(model, source, use_int8) | read_bindings()
    files = {f"src/main/cpp/{name}": content for name, content in sources.items()}
    return files | read_files(_TEMPLATE_DIRECTORY / "android")


def build_web_package(model: bytes, source: object, use_int8: bool) -> FileContents:
    from gesture_early_export.wasm import WasmHost, build_wasm

    wasm = build_wasm(build_library_sources(model, source, use_int8))
    check_against_onnx(partial(WasmHost, wasm), model, source)
    return read_files(WEB_SOURCES) | {"model.wasm": wasm}


def _build_verified_sources(model: bytes, source: object, use_int8: bool) -> FileContents:
    sources = build_library_sources(model, source, use_int8)
    check_against_onnx(partial(CompiledHost, compile_sources(sources)), model, source)
    return sources
