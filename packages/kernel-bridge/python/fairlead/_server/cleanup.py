"""Leaves no process and no temporary folder behind."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """Makes this process the parent of every descendant whose own parent ends. Only Linux can."""
    if sys.platform != "linux":
        return False
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def send_signal(pid: int, number: int) -> bool:
    """A negative pid is a process group. False if there is no such process."""
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def sweep(folder: str) -> None:
    # The children of each killed process become ours, so repeat until none is left.
    while killed := [pid for pid in _children() if send_signal(pid, signal.SIGKILL)]:
        for pid in killed:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
    remove_folder(folder)


def remove_folder(folder: str) -> None:
    if not os.path.lexists(folder):
        return
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        # A cell left folders that are read-only.
        for parent, names, _ in os.walk(folder):
            for path in (os.path.join(parent, name) for name in names):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)


def _children() -> list[int]:
    if not os.path.isdir("/proc/self"):
        return []
    own_pid = os.getpid()
    with suppress(OSError), open(f"/proc/self/task/{own_pid}/children", "rb") as listing:
        return [int(pid) for pid in listing.read().split()]
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and _parent_of(name) == own_pid]


def _parent_of(pid: str) -> int | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return int(stat.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None
