"""This process's pipes to the relay."""

from __future__ import annotations

import _socket
import _thread
import fcntl
import json
import os
import sys
from collections import deque
from contextlib import suppress

from fairlead._shell import interrupts
from fairlead._wire import MAX_FRAME_BYTES, NEW_OUTPUT, READ_BYTES, Lines, encode, write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Our descriptors sit far above those that a cell is likely to write to or close.
_FIRST_DESCRIPTOR = 200
_ENVELOPE_BYTES = 256
MAX_EXACT_INT = 2**53 - 1


def _parse_int(text: str) -> int | float:
    """JavaScript prints a large double without a point, and with digits that it does not have.

    Digits that no double is printed as come from a raw number, and stay an integer.
    """
    number = int(text)
    if abs(number) <= MAX_EXACT_INT:
        return number
    shortest = repr(float(text)).partition("e")[0].replace(".", "")
    return float(text) if abs(number) < 10**21 and shortest.rstrip("0") == text.rstrip("0") else number


_from_json = json.JSONDecoder(parse_int=_parse_int).decode


def move_up(descriptor: int) -> int:
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR)
    os.close(descriptor)
    return moved


def encode_checked(frame: object, what: str) -> bytes:
    data = encode(frame)
    if len(data) > MAX_FRAME_BYTES - _ENVELOPE_BYTES:
        raise ValueError(f"{what} would take {len(data)} bytes, and the limit is 64 MiB. Pass a file instead.")
    return data


class Inlet:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._lines = Lines()
        self.unread: deque[bytes] = deque()

    def read(self) -> dict[str, Any]:
        """Waits for a frame. The process exits if the relay is gone."""
        while not self.unread:
            try:
                chunk = os.read(self.descriptor, READ_BYTES)
            except OSError:
                chunk = b""
            if not chunk:
                os._exit(1)
            self.unread.extend(self._lines.push(chunk))
        frame: dict[str, Any] = _from_json(self.unread.popleft().decode())
        return frame


class Link:
    def __init__(self, registry: int, shell: int) -> None:
        self.shell = shell
        self.pid = os.getpid()
        self._registry = registry
        self._lock = _thread.RLock()
        inbound = [os.pipe() for _ in range(2)]
        outbound = [os.pipe() for _ in range(3)]
        self.commands, self.replies = (Inlet(move_up(ours)) for ours, _ in inbound)
        self._frames, self._stdout, self._stderr = (move_up(ours) for _, ours in outbound)
        self.claim_output()
        theirs = [end for _, end in inbound] + [end for end, _ in outbound]
        self._hand_to_relay(theirs)
        for end in theirs:
            os.close(end)

    @property
    def descriptors(self) -> tuple[int, ...]:
        return (self.commands.descriptor, self.replies.descriptor, self._frames, self._stdout, self._stderr)

    @property
    def is_ours(self) -> bool:
        """False in a process that a cell forked."""
        return os.getpid() == self.pid

    def claim_output(self) -> None:
        os.dup2(self._stdout, 1)
        os.dup2(self._stderr, 2)

    def renew_output(self) -> None:
        """Leaves the present pipes to the processes that inherited them. What they write becomes background."""
        ends: list[int] = []
        try:
            ends += os.pipe()
            ends += os.pipe()
            self._hand_to_relay(ends[::2])
            os.dup2(ends[1], self._stdout, inheritable=False)
            os.dup2(ends[3], self._stderr, inheritable=False)
            self.claim_output()
            self.send(NEW_OUTPUT + b"\n")
        except OSError:  # The cell used up the descriptors. The old pipes still work.
            pass
        finally:
            for end in ends:
                os.close(end)

    def send(self, data: bytes) -> None:
        with interrupts.postponed, self._lock:
            try:
                # The newline ends any junk that a cell wrote here.
                write_all(self._frames, b"\n" + data)
            except OSError:
                os._exit(1)

    def close(self) -> None:
        for descriptor in self.descriptors:
            with suppress(OSError):
                os.close(descriptor)

    def _hand_to_relay(self, ends: list[int]) -> None:
        packed = b"".join(end.to_bytes(4, sys.byteorder) for end in ends)
        sender = _socket.socket(fileno=self._registry)
        try:
            sender.setblocking(True)
            sender.sendmsg([b"%d %d" % (self.shell, self.pid)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
        finally:
            sender.detach()


_current: Link | None = None


def attach(registry: int, shell: int) -> Link:
    """Joins the relay as `shell`, and lets go of the pipes of the process that this one was forked from."""
    global _current
    if _current:
        _current.close()
    _current = Link(registry, shell)
    return _current


def current() -> Link:
    if _current is None or not _current.is_ours:
        raise RuntimeError("Only the shell's own process can reach the host; threads can, child processes cannot")
    return _current
