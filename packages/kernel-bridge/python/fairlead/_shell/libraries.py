"""Fits libraries to the shell at the moment that a cell imports them, so that nobody else pays for it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def _fit_matplotlib(matplotlib: ModuleType) -> None:
    matplotlib.rcParams["backend"] = "module://fairlead._shell.pyplot_backend"
    if "figure.hooks" in matplotlib.rcParams:  # From matplotlib 3.7.
        hook = "fairlead._shell.displays:watch_for_empty_save"
        matplotlib.rcParams["figure.hooks"] = [*matplotlib.rcParams["figure.hooks"], hook]


def _fit_multiprocessing(multiprocessing: ModuleType) -> None:
    """Only a forked worker knows a cell's functions. `set_start_method` still works."""
    if sys.platform == "linux":
        multiprocessing.context._default_context._default_context = multiprocessing.get_context("fork")


def _fit_ipython(_: ModuleType) -> None:
    """`IPython.display.display` only prints until a shell exists."""
    from fairlead._shell import magics

    magics.get_ipython()


_FITTINGS: dict[str, Callable[[ModuleType], None]] = {
    "matplotlib": _fit_matplotlib,
    "multiprocessing": _fit_multiprocessing,
    "IPython": _fit_ipython,
}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _FITTINGS else None
        if spec and spec.loader and spec.submodule_search_locations:
            load = spec.loader.exec_module

            def load_and_fit(module: ModuleType) -> None:
                load(module)
                _FITTINGS[name](module)

            vars(spec.loader)["exec_module"] = load_and_fit
        return spec


def _find_font_settings() -> None:
    """Conda's fontconfig complains on stderr if it cannot see its own settings, and isolation hides them."""
    is_conda = os.path.isdir(os.path.join(sys.base_prefix, "conda-meta"))
    if is_conda and not os.path.exists(os.path.join(sys.base_prefix, "etc/fonts/fonts.conf")):
        os.environ.setdefault("FONTCONFIG_FILE", os.path.join(os.path.dirname(__file__), "fonts.conf"))


def install() -> None:
    _find_font_settings()
    sys.meta_path.insert(0, _Finder())
