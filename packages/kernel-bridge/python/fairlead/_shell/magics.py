"""IPython's syntax. IPython is imported by the first cell that needs it."""

from __future__ import annotations

import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAGIC_LINE = r"\s*(?:[%!?]|[\w.,\s()\[\]]+=\s*[%!]|[\w.*]+\?\??\s*$)"


def explains(error: SyntaxError, source: str) -> bool:
    """Whether the line that Python refused, or the cell's first line, is IPython's syntax."""
    lines = source.split("\n")
    refused = lines[min(error.lineno or 1, len(lines)) - 1]
    return source.lstrip().startswith("%%") or re.match(_MAGIC_LINE, refused) is not None


def to_python(source: str) -> str:
    return str(get_ipython().transform_cell(source))


def get_ipython() -> Any:
    try:
        import IPython  # noqa: F401
    except ModuleNotFoundError as error:
        if error.name != "IPython":
            raise
        raise ModuleNotFoundError(
            "Magics, !commands and ? need IPython, which is not installed. "
            "Install it (pip install ipython), or use plain Python such as subprocess.run() and help()."
        ) from None
    from fairlead._shell import ipython_shell

    return ipython_shell.start(sys.modules["__main__"])
