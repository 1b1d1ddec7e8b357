"""Turns SIGINT into KeyboardInterrupt in a cell's code, and never in ours.

The host repeats the signal until the cell ends, so one that comes too early can be ignored.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` wraps each call in slow enum conversions.
import time
from _thread import get_ident

# A cell that is unwinding gets this long before it is interrupted again.
_UNWIND_SECONDS = 1.0

is_armed = False
_quiet_until = 0.0
_main_thread = 0
_postponements = 0
_is_due = False


def install() -> None:
    """Called before each cell, since the last one may have set a handler of its own."""
    global _quiet_until, _main_thread, _postponements, _is_due, is_armed
    _quiet_until, _main_thread, _postponements, _is_due, is_armed = 0.0, get_ident(), 0, False, False
    _signal.signal(_signal.SIGINT, _on_signal)


def _on_signal(*_: object) -> None:
    global _quiet_until, _is_due
    if not is_armed or time.monotonic() < _quiet_until:
        return
    if _postponements:
        _is_due = True
        return
    _quiet_until = time.monotonic() + _UNWIND_SECONDS
    raise KeyboardInterrupt


class _Postponed:
    """Holds an interrupt back until the block ends, so that no frame is left half written."""

    def __enter__(self) -> None:
        global _postponements
        if get_ident() == _main_thread:
            _postponements += 1

    def __exit__(self, *_: object) -> None:
        global _postponements, _is_due
        if get_ident() == _main_thread:
            _postponements -= 1
            if _is_due and not _postponements:
                _is_due = False
                _on_signal()


postponed = _Postponed()
