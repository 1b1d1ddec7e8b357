"""The loop behind top-level `await`. It is imported by the first cell that awaits, and lasts between cells."""

from __future__ import annotations

import asyncio
import contextvars
import functools
from collections.abc import Awaitable, Callable
from typing import Any

from fairlead._shell import interrupts

_UNWIND_SECONDS = 1.0
_loop: asyncio.AbstractEventLoop | None = None
# A fork's inherited loop is kept from the collector, which would run the clean-up of another process's tasks.
_inherited: list[object] = []


def run(start: Callable[[], Awaitable[object]]) -> object:
    global _loop
    if _loop is None or _loop.is_closed():
        _loop = asyncio.new_event_loop()
    loop = _loop
    asyncio.set_event_loop(loop)
    older = asyncio.all_tasks(loop)
    failure: list[BaseException] = []
    variables: dict[contextvars.ContextVar[Any], object] = {}

    async def cell() -> object:
        try:
            return await start()
        except BaseException as error:
            failure.append(error)
            return None
        finally:
            variables.update(contextvars.copy_context())

    task = loop.create_task(cell())
    try:
        value = loop.run_until_complete(task)
    except (KeyboardInterrupt, SystemExit) as error:
        _cancel(loop, asyncio.all_tasks(loop) - older)
        # The cancellation's traceback shows where the cell was waiting.
        raise error.with_traceback(failure[0].__traceback__ if failure else error.__traceback__) from None
    finally:
        # A task has a context of its own, and decimal and NumPy keep their settings there.
        for variable, setting in variables.items():
            variable.set(setting)
    if failure:
        if isinstance(failure[0], KeyboardInterrupt):
            _cancel(loop, asyncio.all_tasks(loop) - older)
        raise failure.pop()
    return value


def has_tasks() -> bool:
    return _loop is not None and not _loop.is_closed() and bool(asyncio.all_tasks(_loop))


def run_tasks_until_readable(descriptor: int) -> None:
    """Lets the tasks that cells left behind go on while the shell is idle."""
    loop = _loop
    if loop is None or not has_tasks():
        return
    loop.add_reader(descriptor, loop.stop)
    try:
        # A task that never yields would keep the next cell from starting.
        interrupts.is_armed = True
        loop.run_forever()
    except (KeyboardInterrupt, SystemExit):
        pass
    finally:
        interrupts.is_armed = False
        loop.remove_reader(descriptor)


def forget() -> None:
    global _loop
    if _loop:
        _inherited.append((_loop, asyncio.all_tasks(_loop)))
        # A fork during a cell can come in the middle of a task's step.
        if task := asyncio.current_task(_loop):
            asyncio._set_running_loop(_loop)
            asyncio._leave_task(_loop, task)
        asyncio._set_running_loop(None)
        asyncio.set_event_loop(None)
    _loop = None


def _cancel(loop: asyncio.AbstractEventLoop, tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        loop.run_until_complete(asyncio.wait(tasks, timeout=_UNWIND_SECONDS))


_plain_run = asyncio.run


@functools.wraps(_plain_run)
def _run_nested(main: Any, **options: Any) -> Any:
    """`asyncio.run` in a cell that also awaits: our loop stands still while a new one runs."""
    outer = asyncio._get_running_loop()
    if outer is None or outer is not _loop:
        return _plain_run(main, **options)
    task = asyncio.current_task()
    if task:
        asyncio._leave_task(outer, task)
    asyncio._set_running_loop(None)
    try:
        return _plain_run(main, **options)
    finally:
        asyncio.set_event_loop(outer)
        asyncio._set_running_loop(outer)
        if task:
            asyncio._enter_task(outer, task)


asyncio.run = _run_nested
