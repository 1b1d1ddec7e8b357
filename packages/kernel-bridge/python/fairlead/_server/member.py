"""The relay's side of one shell process."""

from __future__ import annotations

import fcntl
import mmap
import os
import select
import sys
from binascii import b2a_base64
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fairlead._server.poller import Outlet, Poller
from fairlead._wire import CHECKPOINT, COMMIT, ENDED, NEW_OUTPUT, READ_BYTES, TEMPLATE, Lines, write_all

# No smaller than an output pipe, so that one read empties it.
_output_buffer = memoryview(mmap.mmap(-1, 1024 * 1024, flags=mmap.MAP_PRIVATE))
# Output is left to gather for this long, so that its writer need not wake the relay for each line.
_GATHER_SECONDS = 0.001
_GATHER_FLOOD_SECONDS = 0.005
_FLOOD_BYTES = 8 * 1024
_BACKGROUND = b"background"


class Member:
    def __init__(
        self, poller: Poller, host: int, shell: int, pid: int, descriptors: list[int], read_registry: Callable[[], None]
    ) -> None:
        for descriptor in descriptors:
            os.set_blocking(descriptor, False)
        commands, replies, self._frames, stdout, stderr = descriptors
        self.shell = shell
        self.pid = pid
        self.checkpoint_pid: int | None = None
        # From the template alone: the pid and wait status of each of its children that has ended.
        self.ended_children: list[tuple[int, int]] = []
        self.commands = Outlet(poller, commands)
        self.replies = Outlet(poller, replies)
        self._poller = poller
        self._host = host
        self._lines = Lines()
        self._read_registry = read_registry
        self._streams: dict[int, bytes] = {}
        self._unread_output = select.poll()
        poller.watch(self._frames, self._pass_frames)
        self.take_output(stdout, stderr)

    def take_output(self, stdout: int, stderr: int) -> None:
        """Earlier pipes stay open for as long as a process that an earlier cell started holds them."""
        self._drain_output()
        self._streams = dict.fromkeys(self._streams, _BACKGROUND) | {stdout: b"stdout", stderr: b"stderr"}
        for descriptor in (stdout, stderr):
            os.set_blocking(descriptor, False)
            self._unread_output.register(descriptor, select.POLLIN)
            self._poller.watch(descriptor, partial(self._pass_output, descriptor))

    def finish(self) -> None:
        """Passes on all that the ended process wrote, and closes its pipes."""
        while self._pass_frames():
            pass
        self._drain_output()
        self.commands.close()
        self.replies.close()
        for descriptor in (self._frames, *self._streams):
            self._poller.forget(descriptor)
            os.close(descriptor)

    def _pass_frames(self) -> bool:
        try:
            chunk = os.read(self._frames, READ_BYTES)
        except BlockingIOError:
            return False
        if not chunk:
            self._poller.forget(self._frames)
            return False
        frames = []
        for line in self._lines.push(chunk):
            if line.startswith(b"{"):
                # The id comes last, so that nothing in the line can override it.
                frames.append(b'{"type":"frame","frame":%b,"shell":%d}\n' % (line, self.shell))
            elif line.startswith(ENDED) and self.shell == TEMPLATE:
                child, status = line[len(ENDED) :].split()
                self.ended_children.append((int(child), int(status)))
            elif line == NEW_OUTPUT:
                self._read_registry()
            elif line == COMMIT:
                self.checkpoint_pid = None
            elif line.startswith(CHECKPOINT) and (pid := line[len(CHECKPOINT) :]).isdigit() and len(pid) < 9:
                self.checkpoint_pid = int(pid)
        if frames:
            # What was printed before a frame reaches the host before it. This ties output to its cell.
            self._drain_output()
            write_all(self._host, b"".join(frames))
        return True

    def _drain_output(self) -> None:
        for descriptor, events in self._unread_output.poll(0):
            if events & select.POLLIN:
                self._pass_output(descriptor)

    def _pass_output(self, descriptor: int) -> None:
        try:
            size = os.readv(descriptor, [_output_buffer])
        except BlockingIOError:
            return
        if size == 0:
            self._poller.forget(descriptor)
            self._unread_output.unregister(descriptor)
            del self._streams[descriptor]
            os.close(descriptor)
            return
        for start in range(0, size, READ_BYTES):
            data = b2a_base64(_output_buffer[start : min(size, start + READ_BYTES)], newline=False)
            fields = (self.shell, self._streams[descriptor], data)
            write_all(self._host, b'{"type":"output","shell":%d,"stream":"%b","data":"%b"}\n' % fields)
        if size < _FLOOD_BYTES:
            self._poller.rest(descriptor, _GATHER_SECONDS)
        elif _widen(descriptor) and size < len(_output_buffer) // 2:
            self._poller.rest(descriptor, _GATHER_FLOOD_SECONDS)


def _widen(pipe: int) -> bool:
    """Only on demand, since the system allows each user few wide pipes."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, len(_output_buffer))
            return True
    return False
