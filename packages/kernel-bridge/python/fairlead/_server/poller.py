"""A small event loop. asyncio would double the kernel's start-up time and its memory."""

from __future__ import annotations

import os
import select
import time
from collections import deque
from collections.abc import Callable

Handler = Callable[[], object]

_LINGER_SECONDS = 0.0003


class Poller:
    def __init__(self) -> None:
        self._poll = select.poll()
        self._handlers: dict[int, Handler] = {}
        self._resting: dict[int, tuple[float, Handler]] = {}
        self._was_busy = False

    def watch(self, descriptor: int, handler: Handler, events: int = select.POLLIN) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, events)

    def forget(self, descriptor: int) -> None:
        self._resting.pop(descriptor, None)
        if self._handlers.pop(descriptor, None):
            self._poll.unregister(descriptor)

    def rest(self, descriptor: int, seconds: float) -> None:
        """Stops watching a readable descriptor for a moment."""
        if handler := self._handlers.get(descriptor):
            self.forget(descriptor)
            self._resting[descriptor] = (time.monotonic() + seconds, handler)

    def turn(self, timeout_ms: float | None) -> None:
        """A handler may be called with nothing to do, since descriptors are reused."""
        if self._resting:
            timeout_ms = max(0, min(until for until, _ in self._resting.values()) - time.monotonic()) * 1000
        ready = self._linger() if self._was_busy and not self._resting else []
        ready = ready or self._poll.poll(timeout_ms)
        self._was_busy = bool(ready)
        for descriptor, _ in ready:
            if handler := self._handlers.get(descriptor):
                handler()
        if self._resting:
            now = time.monotonic()
            for descriptor, (until, handler) in list(self._resting.items()):
                if until <= now:
                    del self._resting[descriptor]
                    self.watch(descriptor, handler)

    def _linger(self) -> list[tuple[int, int]]:
        """Polls briefly before sleeping: a reply often comes sooner than a sleeping core would wake."""
        until = time.monotonic() + _LINGER_SECONDS
        while not (ready := self._poll.poll(0)) and time.monotonic() < until:
            os.sched_yield()
        return ready


class Outlet:
    """Writes to a pipe without ever waiting for its reader."""

    def __init__(self, poller: Poller, descriptor: int) -> None:
        self._poller = poller
        self._descriptor = descriptor
        self._queue: deque[memoryview] = deque()
        self.queued_bytes = 0

    def write(self, data: bytes) -> None:
        if self._descriptor < 0:
            return
        try:
            written = 0 if self._queue else os.write(self._descriptor, data)
        except OSError:
            written = 0
        if written < len(data):
            self._queue.append(memoryview(data)[written:])
            self.queued_bytes += len(data) - written
            self._flush()

    def close(self) -> None:
        if self._descriptor >= 0:
            self._poller.forget(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = -1
            self._queue.clear()

    def _flush(self) -> None:
        try:
            while self._queue:
                written = os.write(self._descriptor, self._queue[0])
                self.queued_bytes -= written
                if rest := self._queue.popleft()[written:]:
                    self._queue.appendleft(rest)
            self._poller.forget(self._descriptor)
        except BlockingIOError:
            self._poller.watch(self._descriptor, self._flush, select.POLLOUT)
        except OSError:
            self.close()
