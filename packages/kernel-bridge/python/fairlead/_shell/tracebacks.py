"""Tracebacks that hold the cell's frames and none of the kernel's."""

from __future__ import annotations

import os
from traceback import TracebackException

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def describe(error: BaseException) -> str:
    try:
        summary = TracebackException.from_exception(error)
        _prune(summary, is_outermost=True)
        return "".join(summary.format()).rstrip("\n")
    except Exception:
        return f"{type(error).__name__} (its traceback could not be formatted)"


def _prune(summary: TracebackException, is_outermost: bool = False) -> None:
    frames = list(summary.stack)
    if is_outermost:
        # What lies above the cell, such as asyncio, is ours too.
        first = next((index for index, frame in enumerate(frames) if frame.filename.startswith("<cell ")), 0)
        frames = frames[first:]
    summary.stack[:] = [frame for frame in frames if not frame.filename.startswith(_OUR_FOLDER)]
    for linked in (summary.__cause__, summary.__context__, *(getattr(summary, "exceptions", None) or ())):
        if linked:
            _prune(linked)
