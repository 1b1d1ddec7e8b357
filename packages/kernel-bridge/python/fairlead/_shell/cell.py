"""Compiles and runs one cell."""

from __future__ import annotations
import __future__

import ast
import linecache
from types import CodeType

from fairlead._shell import magics

_CO_COROUTINE = 0x80
# A cell that names one of these needs a running loop, even if it awaits nothing.
_LOOP_NAMES = frozenset({"create_task", "ensure_future", "gather", "get_running_loop"})
_MAX_REMEMBERED_CHARS = 16 * 1024 * 1024


class Runner:
    def __init__(self, namespace: dict[str, object], label: str = "cell") -> None:
        self._label = label
        self.namespace = namespace
        self.count = 0
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._remembered: dict[str, int] = {}
        self._remembered_chars = 0

    def run(self, source: str) -> object:
        """Gives the value of the last expression, if the cell ends in one."""
        self.count += 1
        steps, is_silenced = self._compile(source, f"<{self._label} {self.count}>")
        if any(_needs_loop(step) for step in steps):
            from fairlead._shell import event_loop

            value = event_loop.run(lambda: self._run_awaiting(steps))
        else:
            value = None
            for step in steps:
                value = eval(step, self.namespace)
        return None if is_silenced else value

    async def _run_awaiting(self, steps: list[CodeType]) -> object:
        value = None
        for step in steps:
            value = eval(step, self.namespace)
            if step.co_flags & _CO_COROUTINE:
                value = await value
        return value

    def _compile(self, source: str, filename: str) -> tuple[list[CodeType], bool]:
        """The steps, and whether a semicolon hides the value."""
        self._remember(filename, source)
        try:
            tree = self._parse(source, filename)
        except SyntaxError as error:
            if not magics.explains(error, source):
                raise
            tree = None
        if tree is None:
            # IPython drops blank lines at the top, which would shift every line number.
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            source = "\n" * blank_lines + magics.to_python(source)
            tree = self._parse(source, filename)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        steps = []
        if tree.body:
            steps.append(compile(tree, filename, "exec", self._flags, dont_inherit=True))
            self._flags |= steps[0].co_flags & __future__.annotations.compiler_flag
        if isinstance(last, ast.Expr):
            steps.append(compile(ast.Expression(last.value), filename, "eval", self._flags, dont_inherit=True))
        return steps, last is not None and _ends_in_semicolon(last, source)

    def _parse(self, source: str, filename: str) -> ast.Module:
        tree = compile(source, filename, "exec", self._flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        return tree

    def _remember(self, filename: str, source: str) -> None:
        """Tracebacks and `inspect.getsource` read a cell's lines from here."""
        lines = [line + "\n" for line in source.replace("\r\n", "\n").split("\n")]
        linecache.cache[filename] = (len(source), None, lines, filename)
        self._remembered[filename] = len(source) + 200
        self._remembered_chars += self._remembered[filename]
        while self._remembered_chars > _MAX_REMEMBERED_CHARS and len(self._remembered) > 1:
            oldest = next(iter(self._remembered))
            self._remembered_chars -= self._remembered.pop(oldest)
            linecache.cache.pop(oldest, None)


def _ends_in_semicolon(statement: ast.stmt, source: str) -> bool:
    if ";" not in source:
        return False
    line = source.encode().splitlines()[(statement.end_lineno or 1) - 1]
    return line[statement.end_col_offset :].lstrip().startswith(b";")


def _needs_loop(code: CodeType) -> bool:
    if code.co_flags & _CO_COROUTINE:
        return True
    return not _LOOP_NAMES.isdisjoint(code.co_names) and "run_until_complete" not in code.co_names
