"""The kernel's temporary folder, and the venv that takes a cell's installs."""

from __future__ import annotations

import fcntl
import os
import site
import sys
from contextlib import suppress

from fairlead._server.cleanup import remove_folder

_PREFIX = "fairlead-kernel-"
_PIP = '#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n'


def choose_folder(host_pid: int) -> str:
    parent = os.environ.get("TMPDIR") or "/tmp"
    return os.path.abspath(os.path.join(parent, f"{_PREFIX}{host_pid}-{os.urandom(4).hex()}"))


def prepare(folder: str, venv: bool | str) -> int:
    """`venv` is True for a throwaway one, a path for one that is kept, and False for none. Gives the folder's lock."""
    os.mkdir(folder, 0o700)
    lock = _hold(folder)
    _remove_abandoned(os.path.dirname(folder))
    os.environ["TMPDIR"] = os.path.join(folder, "tmp")
    os.mkdir(os.environ["TMPDIR"])
    if venv:
        _enter(venv if isinstance(venv, str) else os.path.join(folder, "venv"))
    return lock


def _hold(folder: str) -> int:
    """A lock shows that the folder is in use. The pid in its name cannot: in a sandbox, the host is out of sight."""
    descriptor = os.open(folder, os.O_RDONLY)
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def _remove_abandoned(parent: str) -> None:
    """Only a power cut, or a kill of all the kernel's processes at once, leaves a folder."""
    for name in os.listdir(parent):
        folder = os.path.join(parent, name)
        # A folder without `tmp` may belong to a kernel that is about to take its lock.
        if name.startswith(_PREFIX) and os.path.isdir(os.path.join(folder, "tmp")):
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_folder(folder)
                finally:
                    os.close(descriptor)


def _enter(venv: str) -> None:
    """Does to this process what starting from the venv would have done, which saves a second start."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    scripts = os.path.join(venv, "bin")
    packages = os.path.join(venv, "lib", f"python{version}{'t' if 't' in sys.abiflags else ''}", "site-packages")
    inherited = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
    if not os.path.exists(os.path.join(venv, "pyvenv.cfg")):
        _create(venv, packages, inherited)
    position = sys.path.index(inherited[0]) if inherited else len(sys.path)
    sys.path.insert(position, packages)
    site.addsitedir(packages)
    search_path = [scripts, os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
    os.environ.update(VIRTUAL_ENV=venv, PATH=os.pathsep.join(search_path))
    sys.prefix = sys.exec_prefix = venv
    sys.executable = os.path.join(scripts, "python")


def _create(venv: str, packages: str, inherited: list[str]) -> None:
    interpreter = os.path.realpath(sys.executable)
    os.makedirs(packages, exist_ok=True)
    os.makedirs(os.path.join(venv, "bin"), exist_ok=True)
    for name in ("python", "python3"):
        os.symlink(interpreter, os.path.join(venv, "bin", name))
    for name in ("pip", "pip3"):
        _write(os.path.join(venv, "bin", name), _PIP, 0o755)
    additions = "".join(f"import site; site.addsitedir({path!a})\n" for path in inherited)
    _write(os.path.join(packages, "fairlead-base.pth"), additions, 0o644)
    config = f"home = {os.path.dirname(interpreter)}\ninclude-system-site-packages = false\n"
    _write(os.path.join(venv, "pyvenv.cfg"), f"{config}version = {sys.version.split()[0]}\n", 0o644)


def _write(path: str, text: str, mode: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8") as file:
        file.write(text)
