"""Calls to the host's tools, from any event loop on any thread."""

from __future__ import annotations

import _thread
import itertools
import os
from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress

from fairlead._shell import interrupts, link, streams
from fairlead._shell.values import to_json
from fairlead._wire import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Future
    from typing import Any

    Frame = dict[str, Any]


class ToolError(Exception):
    """A tool failed, was refused or does not exist."""

    __module__ = "fairlead"

    def __init__(self, tool: str, message: str) -> None:
        super().__init__(tool, message)
        self.tool = tool
        self.message = message

    def __str__(self) -> str:
        return f"{self.tool}: {self.message}"


class Content(str):
    """The text of a result that also has images. `parts` holds them all, and `display()` shows the first."""

    parts: list[dict[str, str]]

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {part["mimeType"]: part["data"] for part in reversed(self.parts) if part["type"] == "image"}


class Calls:
    """One process's calls. Those beyond the limit wait here, so a flood costs the host nothing."""

    def __init__(self, limit: int, on_fork: Callable[[Frame], None]) -> None:
        self._limit = limit
        self._on_fork = on_fork
        self._lock = _thread.RLock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[Frame]] = {}
        self._unsent: OrderedDict[int, bytes] = OrderedDict()
        self._in_flight: set[int] = set()
        self._has_reader = False
        self.cell: int | None = None

    async def call(self, name: str, arguments: object) -> Frame:
        import asyncio

        connection = link.current()
        call_id, cell = next(self._ids), self.cell
        frame = {"type": "call", "cell": cell, "id": call_id, "name": name, "input": arguments}
        data = link.encode_checked(frame, f"The arguments of {name}")
        future: Future[Frame] = asyncio.get_running_loop().create_future()
        streams.flush()
        try:
            with interrupts.postponed, self._lock:
                if cell is None or cell != self.cell:
                    return {"error": "tools can be called only while a cell is running"}
                if not self._has_reader:
                    _thread.start_new_thread(self._read_replies, (connection,))
                    self._has_reader = True
                self._waiting[call_id] = future
                self._unsent[call_id] = data
                self._send_more(connection)
            return await future
        finally:
            with interrupts.postponed, self._lock:
                self._unsent.pop(call_id, None)
                if self._waiting.pop(call_id, None) and call_id in self._in_flight and connection.is_ours:
                    connection.send(encode({"type": "cancel", "id": call_id}))

    def end_cell(self) -> None:
        """The host aborts the calls that a cell leaves behind."""
        with self._lock:
            self.cell = None
            for future in self._waiting.values():
                _settle(future, {"error": "the call was cancelled, because the cell that made it ended"})
            self._waiting.clear()
            self._unsent.clear()
            self._in_flight.clear()

    def _send_more(self, connection: link.Link) -> None:
        while self._unsent and len(self._in_flight) < self._limit:
            call_id, data = self._unsent.popitem(last=False)
            self._in_flight.add(call_id)
            connection.send(data)

    def _read_replies(self, connection: link.Link) -> None:
        try:
            while True:
                reply = connection.replies.read()
                if reply["type"] == "fork":
                    self._on_fork(reply)
                    continue
                with self._lock:
                    self._in_flight.discard(reply["id"])
                    if future := self._waiting.pop(reply["id"], None):
                        _settle(future, reply)
                    self._send_more(connection)
        except BaseException as error:
            # A reply was lost, most likely for lack of memory. Exit, or the cell would wait for it for ever.
            os.write(2, f"A tool's result could not be read: {error!r}\n".encode())
            os._exit(1)


def _settle(future: Future[Frame], reply: Frame) -> None:
    with suppress(RuntimeError):  # Its loop is closed.
        future.get_loop().call_soon_threadsafe(lambda: None if future.done() else future.set_result(reply))


active: Calls | None = None


async def call(name: str, arguments: Mapping[str, object] | None = None, /, **keywords: object) -> Any:
    """Calls a tool by the name that the host gave it. Raises ToolError if it fails."""
    if active is None:
        raise ToolError(name, "this process is not a shell")
    given = {**(arguments or {}), **keywords}
    exact = {key: to_json(value, f"Argument {key!r} of {name}") for key, value in given.items()}
    reply = await active.call(str(name), exact)
    if "error" in reply:
        raise ToolError(name, reply["error"])
    if "parts" in reply:
        content = Content(reply["value"])
        content.parts = reply["parts"]
        return content
    return reply["value"]
