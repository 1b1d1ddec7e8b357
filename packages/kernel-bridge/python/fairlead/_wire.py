"""What the server and the shells agree on. Frames are lines of JSON."""

from __future__ import annotations

import json
import os
import signal

# Lines from a shell that are meant for the relay, not the host.
CHECKPOINT = b"!checkpoint "
COMMIT = b"!commit"
ENDED = b"!ended "
NEW_OUTPUT = b"!new output"
RESTORE_SIGNAL = signal.SIGUSR1

TEMPLATE = 0
MAX_FRAME_BYTES = 64 * 1024 * 1024
READ_BYTES = 64 * 1024

_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def encode(frame: object) -> bytes:
    return (_to_json(frame) + "\n").encode("ascii")


def write_all(descriptor: int, data: bytes) -> None:
    written = os.write(descriptor, data)
    while written < len(data):
        written += os.write(descriptor, memoryview(data)[written:])


class Lines:
    """Cuts chunks into lines, and drops any line that is longer than a frame may be."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._size = 0

    def push(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines and self._size:
            if self._size + len(lines[0]) > MAX_FRAME_BYTES:
                del lines[0]
            else:
                lines[0] = b"".join([*self._pieces, lines[0]])
            self._pieces, self._size = [], 0
        self._size += len(rest)
        if rest and self._size <= MAX_FRAME_BYTES:
            self._pieces.append(rest)
        return lines
