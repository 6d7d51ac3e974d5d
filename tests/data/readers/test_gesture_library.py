import struct

import pytest

from gesture_early.data.readers import read_recordings
from gesture_early.errors import InputError

WRITTEN_BY_JAVA = bytes.fromhex(
    "0001000000010008c3a9eda0bdedb18d00000001000000000000000700000001000000013fc00000c00000000000000000000384"
)


def pack_list(parts):
    return struct.pack(">i", len(parts)) + b"".join(parts)


def encode_library(entries):
    def encode_gesture(strokes):
        return bytes(8) + pack_list(
            [pack_list([struct.pack(">ffq", *p) for p in stroke]) for stroke in strokes]
        )

    return b"\0\1" + pack_list(
        [
            struct.pack(">H", len(name))
            + name.encode()
            + pack_list([encode_gesture(strokes) for strokes in gestures])
            for name, gestures in entries.items()
        ]
    )


def test_java_output_is_read(read, to_tuples):
    assert to_tuples(read("gestures", WRITTEN_BY_JAVA)) == [("é\U0001f44d", None, [[[1.5, -2, 900]]])]


def test_directory_scan_reads_library_and_skips_font(tmp_path, to_tuples):
    cross, dot = [[[0, 0, 5], [9, 9, 20]], [[9, 0, 300], [0, 9, 316]]], [[[4, 4, 7]]]
    (tmp_path / "gestures").write_bytes(encode_library({"x": [cross, [], cross], "dot": [dot]}))
    (tmp_path / "font.ttf").write_bytes(bytes.fromhex("00010000000a008000030020") + b"cmap" * 99)
    assert to_tuples(read_recordings([tmp_path])) == [
        ("x", None, cross),
        ("x", None, cross),
        ("dot", None, dot),
    ]


@pytest.mark.parametrize(
    "content",
    [
        *(WRITTEN_BY_JAVA[:size] for size in (9, 18, 30, 51)),
        WRITTEN_BY_JAVA + b"\0",
        WRITTEN_BY_JAVA[:32] + b"\xff" * 4 + WRITTEN_BY_JAVA[36:],
    ],
)
def test_corrupt_library_error_gives_byte_offset(read, content):
    with pytest.raises(InputError, match=r"gestures, byte \d+: "):
        read("gestures", content)


def test_truncated_library_error_gives_sizes(read):
    with pytest.raises(InputError, match="expected 16 bytes, got 15"):
        read("gestures", WRITTEN_BY_JAVA[:-1])
