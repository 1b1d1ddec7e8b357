"""Keeps a cell from running old code unawares, after a module's file has been edited."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType

_MAX_WATCHED = 2000
_MAX_NAMED = 5
_LIBRARY_FOLDERS = (
    os.path.dirname(os.__file__) + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
)

_Stamp = tuple[int, int, int]
# By module name: its file, and how that stood when it was loaded.
_loaded: dict[str, tuple[str, _Stamp]] = {}
# By module name: the state of its file that the model was told of.
_told: dict[str, _Stamp] = {}


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def _is_project_file(path: str) -> bool:
    return not path.startswith(_LIBRARY_FOLDERS) and "/site-packages/" not in path and "/dist-packages/" not in path


def _may_be_stale(path: str) -> bool:
    """Python trusts bytecode if the source has the same size and the same whole second. This compares nanoseconds."""
    from importlib.util import cache_from_source

    try:
        return os.stat(cache_from_source(path)).st_ctime_ns <= os.stat(path).st_ctime_ns
    except OSError:
        return False


def install() -> None:
    cached_code = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        path = self.get_filename(fullname)
        stamp = _stamp(path) if _is_project_file(path) else None
        if stamp is None:
            return cached_code(self, fullname)
        code = self.source_to_code(self.get_data(path), path) if _may_be_stale(path) else cached_code(self, fullname)
        if fullname in _loaded or len(_loaded) < _MAX_WATCHED:
            _loaded[fullname] = path, stamp
        return code

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010


def outdated() -> dict[str, _Stamp]:
    """The modules whose files have changed since they were loaded, except those already reported to the model."""
    found = {}
    for name, (path, loaded) in list(_loaded.items()):
        stamp = _stamp(path)
        if stamp is not None and stamp not in (loaded, _told.get(name)) and name in sys.modules:
            found[name] = stamp
    return found


def report(before_cell: dict[str, _Stamp]) -> None:
    """If this cell changed the file, the note is repeated after the next cell, which may call the old code."""
    now = outdated()
    if not now:
        return
    _told.update((name, stamp) for name, stamp in now.items() if before_cell.get(name) == stamp)
    # The cell may have closed the stream, or removed the working folder.
    with suppress(OSError, ValueError):
        for name in list(now)[:_MAX_NAMED]:
            path = os.path.relpath(_loaded[name][0])
            print(
                f"[{path} changed after it was imported, and the old code is still loaded. "
                f"Run `import importlib, {name}; importlib.reload({name})`, and import its names again.]",
                file=sys.stderr,
            )
        if len(now) > _MAX_NAMED:
            print(f"[So did {len(now) - _MAX_NAMED} more modules.]", file=sys.stderr)
