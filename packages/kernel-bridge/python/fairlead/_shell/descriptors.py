"""Separates a fork's open files from those of the process that it was forked from."""

from __future__ import annotations

import fcntl
import gc
import io
import os
import stat
from collections.abc import Container
from contextlib import suppress

_LISTING = "/proc/self/fd" if os.path.isdir("/proc/self/fd") else "/dev/fd"


def opened_by_cells(ours: Container[int]) -> dict[int, int]:
    """Each descriptor, with its file's mode."""
    found = {}
    for descriptor in map(int, os.listdir(_LISTING)):
        if descriptor > 2 and descriptor not in ours:
            try:
                found[descriptor] = os.fstat(descriptor).st_mode
            except OSError:  # It was the listing's own.
                pass
    return found


def flush_files(descriptors: dict[int, int]) -> None:
    """Otherwise buffered text would be written twice after a fork, or never after an exit."""
    if any(stat.S_ISREG(mode) and _flags(descriptor) & os.O_ACCMODE for descriptor, mode in descriptors.items()):
        for candidate in gc.get_objects():
            if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError, RuntimeError):
                    candidate.flush()


def written_at_end(descriptors: dict[int, int]) -> list[int]:
    """The files that are open only for writing, and whose next write would make them longer."""
    found = []
    for descriptor, mode in descriptors.items():
        with suppress(OSError):
            if stat.S_ISREG(mode) and _flags(descriptor) & os.O_ACCMODE == os.O_WRONLY:
                if os.lseek(descriptor, 0, os.SEEK_CUR) == os.fstat(descriptor).st_size:
                    found.append(descriptor)
    return found


def separate(descriptors: dict[int, int]) -> None:
    """Gives each file an offset of its own, and cuts pipes and sockets.

    A second holder would steal a connection's data, and keep a pipe from ever ending.
    """
    for descriptor, mode in descriptors.items():
        with suppress(OSError):
            if stat.S_ISREG(mode):
                flags = _flags(descriptor) & (os.O_ACCMODE | os.O_APPEND)
                offset = os.lseek(descriptor, 0, os.SEEK_CUR)
                replacement = os.open(f"/proc/self/fd/{descriptor}", flags)
                os.lseek(replacement, offset, os.SEEK_SET)
            elif stat.S_ISDIR(mode) or stat.S_ISCHR(mode):
                continue
            else:
                # Read-only, so that a write fails rather than vanishes.
                replacement = os.open(os.devnull, os.O_RDONLY)
            os.dup2(replacement, descriptor, inheritable=os.get_inheritable(descriptor))
            os.close(replacement)


def _flags(descriptor: int) -> int:
    return fcntl.fcntl(descriptor, fcntl.F_GETFL)
