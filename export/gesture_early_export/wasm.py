"""Builds the C library as WebAssembly, and runs the module for verification."""

import struct
from typing import Any

import wasmtime

from gesture_early.codegen.compiler import ZIG_CC, run_compiler
from gesture_early.codegen.host import EVENT_FIELD_COUNT, decode_events
from gesture_early.codegen.sources import FileContents, read_bindings
from gesture_early.data.pointer_events import PHASES
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.manifest import Manifest

_EXPORTS = """ge_instance_v1 ge_queue_init ge_feed ge_tick ge_reset ge_candidates ge_step_count ge_set_caution
    ge_set_threshold ge_threshold ge_set_scale ge_label_count ge_label ge_idle_ms ge_step_length"""
_FLAGS = ("--target=wasm32-wasi", "-mexec-model=reactor", "-msimd128", "-s", "-Wl,-z,stack-size=1048576")


def build_wasm(library: FileContents) -> bytes:
    """Returns a wasm module with no imports. Zig's first build takes about 30 s longer, to compile libc."""
    sources = library | read_bindings("wasm_instance.c")
    command = [*ZIG_CC, *_FLAGS, *(f"-Wl,--export={name}" for name in _EXPORTS.split())]
    return run_compiler(command, sources, [name for name in sources if name.endswith(".c")], "model.wasm")


class WasmHost:
    """A `Stream` with candidates. It makes the same calls as web/model.js."""

    def __init__(self, wasm: bytes, manifest: Manifest) -> None:
        self._store = store = wasmtime.Store()
        instance: Any = wasmtime.Instance(store, wasmtime.Module(store.engine, wasm), [])
        self._exports = instance.exports(store)
        self._labels = manifest.labels
        self._address = self._exports["ge_instance_v1"](self._store)
        self._queue = self._call_export("ge_queue_init")

    def set_threshold(self, threshold: float) -> None:
        self._call_export("ge_set_threshold", float(threshold))

    @property
    def candidates(self) -> list[Candidate]:
        if not (address := self._call_export("ge_candidates")):
            return []
        probabilities = self._read_memory(address, len(self._labels), "f")
        return list(map(Candidate, self._labels, probabilities, strict=True))

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        return self._call_for_events("ge_feed", PHASES.index(phase), float(x), float(y), float(t), pointer)

    def tick(self, t: float) -> list[Event]:
        return self._call_for_events("ge_tick", float(t))

    def reset(self) -> list[Event]:
        return self._call_for_events("ge_reset")

    def _call_export(self, name: str, *arguments: float) -> Any:
        """Calls the exported function `name` on the recognizer."""
        return self._exports[name](self._store, self._address, *arguments)

    def _call_for_events(self, name: str, *arguments: float) -> list[Event]:
        """Calls the exported function `name`, then empties the event queue and returns its events."""
        self._call_export(name, *arguments)
        (count,) = self._read_memory(self._queue, 1, "d")
        self._exports["memory"].write(self._store, bytes(8), self._queue)
        fields = self._read_memory(self._queue + 8, int(count) * EVENT_FIELD_COUNT, "d")
        return decode_events(fields, self._labels)

    def _read_memory(self, address: int, count: int, type_code: str) -> tuple[float, ...]:
        """Reads `count` values of the `struct` format `type_code` from the module's memory."""
        layout = struct.Struct(f"<{count}{type_code}")
        return layout.unpack(self._exports["memory"].read(self._store, address, address + layout.size))
