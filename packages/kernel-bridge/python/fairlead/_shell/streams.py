"""Standard streams. They write straight to the relay's pipes, so a crash loses nothing that was printed."""

from __future__ import annotations

import builtins
import io
import os
import resource
import sys
from contextlib import suppress
from contextvars import ContextVar
from functools import partial

from fairlead._shell import link
from fairlead._wire import READ_BYTES, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Thread

_POOL_MODULES = ("concurrent.futures.thread", "multiprocessing.pool")
_EAGER_WRITES = 5000
_streams: dict[str, io.TextIOWrapper] = {}
_older_threads: set[Thread] = set()
_has_older_tasks = False
_cell: int | None = None
# Tasks and callbacks keep the value that it had when they were made.
_origin: ContextVar[int | None] = ContextVar("cell")
_faults_of_children = 0
_eager_writes_left = 0
_plain_input = builtins.input


def install() -> None:
    builtins.input = _input
    reopen_closed()


def reopen_closed() -> None:
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if name not in _streams or not _is_open(_streams[name]):
            raw = io.FileIO(descriptor, "w", closefd=False)
            _streams[name] = io.TextIOWrapper(
                raw, "utf-8", "backslashreplace", line_buffering=True, write_through=name == "stderr"
            )
            setattr(sys, name, _streams[name])
            setattr(sys, f"__{name}__", _streams[name])
        elif not _is_open(getattr(sys, name, None)):
            setattr(sys, name, _streams[name])
    if not _is_open(sys.stdin):
        sys.stdin = open(os.devnull, encoding="utf-8")


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, _streams["stdout"]):
        try:
            stream.flush()
        except Exception:
            pass


def begin_cell(cell: int) -> None:
    _origin.set(cell)
    _turn_to(cell)


def end_cell() -> None:
    """From here on, whatever the cell left running prints into the background."""
    _turn_to(None)
    if _may_have_descendants():
        link.current().renew_output()


def _may_have_descendants() -> bool:
    """A child that has ended may have left one, as `sh -c 'server &'` does."""
    global _faults_of_children
    before, _faults_of_children = _faults_of_children, resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    if before != _faults_of_children or not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _turn_to(cell: int | None) -> None:
    global _cell, _eager_writes_left, _older_threads, _has_older_tasks
    _cell = cell
    _eager_writes_left = _EAGER_WRITES
    event_loop = sys.modules.get("fairlead._shell.event_loop")
    _has_older_tasks = event_loop is not None and event_loop.has_tasks()
    older = set()
    if threading := sys.modules.get("threading"):
        for thread in threading.enumerate():
            # A pool's workers work for whichever cell is running.
            is_pooled = getattr(getattr(thread, "_target", None), "__module__", "") in _POOL_MODULES
            if thread is not threading.current_thread() and not is_pooled:
                older.add(thread)
    _older_threads = older
    for stream in _streams.values():
        vars(stream)["write"] = partial(_write, stream)


def _write(stream: io.TextIOWrapper, text: str) -> int:
    """Sends unfinished lines at once, and sets apart what earlier cells' threads and tasks print.

    In a flood it steps aside for the stream's own `write`, which sends whole lines and is much faster.
    """
    global _eager_writes_left
    is_older = _origin.get(_cell) != _cell or (
        _older_threads and sys.modules["threading"].current_thread() in _older_threads
    )
    if is_older and isinstance(text, str):
        with suppress(RuntimeError):
            for start in range(0, len(text), READ_BYTES):
                link.current().send(encode({"type": "background", "text": text[start : start + READ_BYTES]}))
            return len(text)
    written = io.TextIOWrapper.write(stream, text)
    _eager_writes_left -= 1
    if _eager_writes_left > 0:
        stream.flush()
    elif not _older_threads and not _has_older_tasks:
        vars(stream).pop("write", None)
    return written


def _is_open(stream: object) -> bool:
    try:
        return stream is not None and not getattr(stream, "closed", False)
    except ValueError:
        return False


def _input(prompt: object = "", /) -> str:
    try:
        return _plain_input(prompt)
    except EOFError:
        raise EOFError("input() has nobody to ask: a cell has no keyboard. Put the value in the code.") from None
