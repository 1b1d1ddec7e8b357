"""An IPython shell that lends its magics. It shares the cell's namespace, and never runs the cell itself."""

from __future__ import annotations

import builtins
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fairlead._shell import displays, streams
from fairlead._shell.cell import Runner


class _Publisher(DisplayPublisher):
    def publish(self, data: Mapping[str, object], *_args: object, **_keywords: object) -> None:
        displays.publish(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class _Shell(InteractiveShell):
    _bodies: Runner | None = None

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "inline"

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, command: str) -> None:
        """Without a terminal in between, so that the output has no carriage returns or colours."""
        streams.flush()
        expanded = self.var_expand(command, depth=1)
        self.user_ns["_exit_code"] = subprocess.call(expanded, shell=True, executable=shutil.which("bash"))

    def showtraceback(self, *_args: object, **_keywords: object) -> None:
        """Some magics print an error and go on. It must fail the cell."""
        if error := sys.exc_info()[1]:
            raise error

    def run_cell(self, source: str, *_args: object, **_keywords: object) -> None:
        """For magics such as %%capture. IPython's own would swallow an error, or an interrupt."""
        self._bodies = self._bodies or Runner(self.user_ns, "cell body")
        if (value := self._bodies.run(source)) is not None:
            self.display_pub.publish(self.display_formatter.format(value)[0])

    def show_usage_error(self, error: UsageError) -> None:
        raise error


def start(main: ModuleType) -> Any:
    if InteractiveShell.initialized():
        return InteractiveShell.instance()
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.colors = "nocolor"
    folder = os.path.join(os.environ.get("TMPDIR", "/tmp"), "ipython")
    os.makedirs(folder, exist_ok=True)
    variables = dict(vars(main))
    shell = _Shell.instance(config=config, user_module=main, ipython_dir=folder, display_pub_class=_Publisher)
    vars(main).update(variables)
    for name in variables:
        shell.user_ns_hidden.pop(name, None)
    vars(builtins)["display"] = displays.display
    shell.set_hook("show_in_pager", _print_page)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.display_formatter.mimebundle_formatter.for_type_by_name("matplotlib.figure", "Figure", displays.rich_forms)
    os.register_at_fork(after_in_child=lambda: _forget_script_loop(shell))
    return shell


def _forget_script_loop(shell: Any) -> None:
    """%%bash and its kin run on a thread's event loop, and a fork has no such thread."""
    if scripts := shell.magics_manager.registry.get("ScriptMagics"):
        scripts.event_loop = None


def _print_page(_shell: object, data: str | Mapping[str, str], **_: object) -> None:
    print(data if isinstance(data, str) else data["text/plain"])
