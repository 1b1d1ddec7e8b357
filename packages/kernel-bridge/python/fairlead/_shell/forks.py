"""Branches and checkpoints. Both are forks of the shell's process."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress

from fairlead._shell import descriptors
from fairlead._wire import RESTORE_SIGNAL

_ALL_SIGNALS = _signal.valid_signals()


def branch(open_files: dict[int, int]) -> bool:
    """True in the branch. It is forked twice, so that the relay adopts it and no cell sees it as a child."""
    descriptors.flush_files(open_files)
    if middle := _fork():
        with suppress(ChildProcessError):
            if os.waitpid(middle, 0)[1]:
                raise OSError("the process could not be forked")
        return False
    try:
        descriptors.separate(open_files)
        if _fork():
            os._exit(0)
        os.setpgid(0, 0)
    except BaseException:
        os._exit(1)
    return True


class Nursery:
    """The template's forks. It runs no cells, so it can be their parent, which saves the second fork."""

    def __init__(self, on_end: Callable[[int, int], None]) -> None:
        self._on_end = on_end
        self._children: set[int] = set()

    def branch(self, open_files: dict[int, int]) -> bool:
        """True in the new shell."""
        # Garbage collection would write to every preloaded object, and so copy the pages that shells share.
        gc.freeze()
        descriptors.flush_files(open_files)
        if pid := _fork():
            self._children.add(pid)
            _signal.signal(signal.SIGCHLD, self._reap)
            self._reap()
            return False
        _signal.signal(signal.SIGCHLD, _signal.SIG_DFL)
        os.setpgid(0, 0)
        descriptors.separate(open_files)
        return True

    def _reap(self, *_: object) -> None:
        for pid in list(self._children):
            with suppress(ChildProcessError):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    self._children.discard(pid)
                    self._on_end(pid, status)


def checkpoint(open_files: dict[int, int]) -> int | None:
    """Gives the pid of a sleeping copy. In the copy it returns None, if and when the relay wakes it."""
    descriptors.flush_files(open_files)
    growing_files = descriptors.written_at_end(open_files)
    random = sys.modules.get("random")
    random_state = random.getstate() if random and hasattr(random, "getstate") else None
    # The cell must not touch its files until the copy has let go of them.
    handshake = os.pipe() if open_files else None
    mask = _signal.pthread_sigmask(signal.SIG_BLOCK, _ALL_SIGNALS)
    try:
        if pid := _fork():
            # In a group of its own, the copy survives the kill of the shell's.
            os.setpgid(pid, pid)
            if handshake:
                os.read(handshake[0], 1)
            return pid
        if handshake:
            try:
                descriptors.separate(open_files)
            finally:
                os.write(handshake[1], b".")
        signal.sigwait([RESTORE_SIGNAL])
        # What the failed cell wrote is still there, and must not be overwritten in part.
        for descriptor in growing_files:
            os.lseek(descriptor, 0, os.SEEK_END)
        if random and random_state:
            random.setstate(random_state)  # Python reseeds it in every fork.
        return None
    finally:
        _signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for end in handshake or ():
            os.close(end)


def discard(checkpoint_pid: int) -> None:
    with suppress(OSError):
        os.kill(checkpoint_pid, signal.SIGKILL)
        os.waitpid(checkpoint_pid, 0)


def reseed(namespace: dict[str, object]) -> None:
    """Reseeds the global generators, and those in top-level variables. Python reseeds `random` itself."""
    random, numpy_random, torch = (sys.modules.get(name) for name in ("random", "numpy.random", "torch"))
    if numpy_random:
        numpy_random.seed(memoryview(os.urandom(16)).cast("I").tolist())
    if torch:
        torch.default_generator.seed()
    for value in list(namespace.values()):
        kind = type(value)
        if (random and kind is getattr(random, "Random", None)) or (numpy_random and kind is numpy_random.RandomState):
            value.seed()  # type: ignore[attr-defined]
        elif numpy_random and kind is numpy_random.Generator:
            bits = value.bit_generator  # type: ignore[attr-defined]
            bits.state = type(bits)().state


def _fork() -> int:
    # Python warns of forking with threads, and that would land in a cell's output.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork()
