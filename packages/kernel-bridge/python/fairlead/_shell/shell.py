"""A shell's life: it waits for a command, obeys it and answers."""

from __future__ import annotations

import builtins
import os
import signal
import sys
from _thread import get_ident
from importlib.machinery import ModuleSpec
from types import CoroutineType, ModuleType

from fairlead._shell import (
    calls,
    descriptors,
    displays,
    forks,
    interrupts,
    libraries,
    link,
    sources,
    streams,
    toolset,
    tracebacks,
)
from fairlead._shell.cell import Runner
from fairlead._shell.memory import MemoryLimit
from fairlead._shell.values import shorten
from fairlead._wire import CHECKPOINT, COMMIT, ENDED, TEMPLATE, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Frame = dict[str, Any]

_FORK_SIGNAL = signal.SIGURG
_EVENT_LOOP = "fairlead._shell.event_loop"


class Shell:
    def __init__(self, registry: int, settings: Frame) -> None:
        os.setpgid(0, 0)
        self._registry = link.move_up(registry)
        self._max_calls: int = settings["max_concurrent_calls"]
        self._max_chars: int = settings["max_value_chars"]
        self._memory = MemoryLimit(settings["max_memory_bytes"])
        self._runner = Runner(vars(_new_main()))
        displays.max_text_chars = self._max_chars
        vars(builtins)["display"] = displays.display
        sys.argv = [""]
        _import_from_working_folder()
        self._nursery = forks.Nursery(lambda pid, status: self._link.send(b"%b%d %d\n" % (ENDED, pid, status)))
        self._main_thread = get_ident()
        signal.signal(_FORK_SIGNAL, self._fork_during_cell)
        libraries.install()
        sources.install()
        streams.install()
        self._attach(TEMPLATE)

    def serve(self) -> NoReturn:
        try:
            while True:
                if not self._link.commands.unread and (event_loop := sys.modules.get(_EVENT_LOOP)):
                    event_loop.run_tasks_until_readable(self._link.commands.descriptor)
                    streams.flush()
                command = self._link.commands.read()
                if command["type"] == "exec":
                    self._exec(command)
                elif command["type"] == "fork":
                    self._fork(command)
                else:
                    descriptors.flush_files(self._open_files())
                    os._exit(0)
        except BaseException as error:
            os.write(2, f"The shell failed: {error!r}\n".encode(errors="replace"))
        finally:
            os._exit(1)

    def _attach(self, shell: int) -> None:
        interrupts.install()
        if event_loop := sys.modules.get(_EVENT_LOOP):
            event_loop.forget()
        self._link = link.attach(self._registry, shell)
        self._calls = calls.active = calls.Calls(self._max_calls, self._ask_for_fork)
        self._wanted_forks: list[Frame] = []

    def _open_files(self) -> dict[int, int]:
        return descriptors.opened_by_cells((self._registry, *self._link.descriptors))

    def _fork(self, command: Frame) -> bool:
        """True in the branch."""
        is_template = self._link.shell == TEMPLATE
        branch = self._nursery.branch if is_template else forks.branch
        streams.flush()
        try:
            if not branch(self._open_files()):
                return False
        except OSError as error:
            self._link.send(encode({"type": "fork_failed", "shell": command["shell"], "error": str(error)}))
            return False
        self._attach(command["shell"])
        forks.reseed(self._runner.namespace)
        if is_template:
            self._runner.count = 0
        return True

    def _ask_for_fork(self, command: Frame) -> None:
        """A tool wants a branch of the shell that is waiting for it.

        The main thread must do the fork: from Python 3.13, a loop in another thread's fork cannot be interrupted.
        """
        self._wanted_forks.append(command)
        signal.pthread_kill(self._main_thread, _FORK_SIGNAL)

    def _fork_during_cell(self, *_: object) -> None:
        """The branch never returns from this signal handler, and so abandons its copy of the cell."""
        while self._wanted_forks:
            with interrupts.postponed:
                if self._fork(self._wanted_forks.pop(0)):
                    self.serve()

    def _exec(self, command: Frame) -> None:
        if "tools" in command:
            toolset.replace(command["tools"])
        interrupts.install()
        self._link.claim_output()
        streams.reopen_closed()
        done: Frame = {"type": "done", "cell": command["cell"]}
        checkpoint = None
        if command["checkpoint"]:
            streams.flush()
            try:
                checkpoint = forks.checkpoint(self._open_files())
            except OSError as error:
                why = f"The cell was not run: its checkpoint failed ({error})"
                self._link.send(encode({**done, "type": "checkpoint_failed", "error": why}))
                return
            if checkpoint is None:
                self._attach(self._link.shell)
                return
            self._link.send(b"%b%d\n" % (CHECKPOINT, checkpoint))

        streams.begin_cell(command["cell"])
        self._calls.cell = command["cell"]
        outdated = sources.outdated()
        is_out_of_memory = self._run(command["code"], done)
        sources.report(outdated)
        streams.flush()
        if not self._link.is_ours:  # The cell forked, and its child ran off the end.
            os._exit(1 if "error" in done else 0)
        self._calls.end_cell()
        streams.end_cell()
        if checkpoint and is_out_of_memory:
            self._link.send(encode({**done, "type": "out_of_memory"}))
            os._exit(1)
        self._link.send(COMMIT + b"\n" + encode(done) if checkpoint else encode(done))
        if checkpoint:
            forks.discard(checkpoint)

    def _run(self, code: str, done: Frame) -> bool:
        """Puts the outcome in `done`. True if the cell ran out of memory."""
        outputs = sys.stdout, sys.stderr
        try:
            try:
                self._memory.enforce()
                interrupts.is_armed = True
                self._show(self._runner.run(code), done)
                displays.show_figures()
            finally:
                interrupts.is_armed = False
                self._memory.release_reserve()
        except BaseException as error:
            if isinstance(error, SystemExit) and not self._link.is_ours:
                streams.flush()
                os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
            # A cell that failed before it could undo a redirection would silence every later one.
            streams.flush()
            sys.stdout, sys.stderr = outputs
            done["error"] = shorten(tracebacks.describe(error), self._max_chars)
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
            if isinstance(error, MemoryError):
                done["error"] += f"\n{self._memory.note}"
                return True
        return False

    def _show(self, value: object, done: Frame) -> None:
        if value is None:
            return
        self._runner.namespace["_"] = value
        done["repr"] = text = shorten(repr(value), self._max_chars)
        if isinstance(value, CoroutineType):
            print("The cell's value is a coroutine, which has not run. Put `await` before the call.", file=sys.stderr)
        elif forms := displays.rich_forms(value):
            displays.publish({**forms, "text/plain": text})


def _import_from_working_folder() -> None:
    """It comes after the standard library, which the shell itself imports from as it goes, and before packages."""
    names = [os.path.basename(path) for path in sys.path]
    first = next((index for index, name in enumerate(names) if name in ("site-packages", "dist-packages")), len(names))
    sys.path.insert(first, "")


def _new_main() -> ModuleType:
    """Cells run in a real `__main__`, so that what they define can be pickled."""
    main = ModuleType("__main__")
    main.__spec__ = ModuleSpec("fairlead._spawned", None)
    vars(main)["__builtins__"] = builtins
    sys.modules["__main__"] = main
    return main
