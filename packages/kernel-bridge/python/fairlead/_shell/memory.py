"""The memory limit. An allocation beyond it raises MemoryError."""

from __future__ import annotations

import resource
from contextlib import suppress

# Room to report the error and to compile the next cell, while the namespace still holds all the rest.
_RESERVE_BYTES = 64 * 1024 * 1024


class MemoryLimit:
    def __init__(self, limit: int) -> None:
        inherited = resource.getrlimit(resource.RLIMIT_DATA)[1]
        wanted = limit + _RESERVE_BYTES
        self._hard = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
        self._tight = (min(limit, self._hard), self._hard)
        self._loose = (self._hard, self._hard)
        self.note = f"The shell's memory is limited to {limit // 2**20} MiB."
        # A crash should leave no core file in the workspace, and take no time to write one.
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        # If the machine itself runs out, the system should pick a shell and not the host.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("500")

    def enforce(self) -> None:
        self._set(self._tight)

    def release_reserve(self) -> None:
        self._set(self._loose)

    def _set(self, limits: tuple[int, int]) -> None:
        try:
            resource.setrlimit(resource.RLIMIT_DATA, limits)
        except (ValueError, OSError):
            pass
