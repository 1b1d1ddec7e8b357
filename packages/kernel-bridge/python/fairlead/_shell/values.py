"""Values on their way to the host: exact, or refused."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Mapping

from fairlead._shell.link import MAX_EXACT_INT

_MAX_DEPTH = 200


def to_json(value: object, where: str, depth: int = 0) -> object:
    """The same value in JSON's types. `where` names it in an error."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        if abs(value) > MAX_EXACT_INT:
            raise ValueError(f"{where} is an integer beyond ±(2**53 - 1), which the host would round. Pass a string.")
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{where} is {value}, which JSON cannot hold. Pass None or a string.")
        return value
    if depth > _MAX_DEPTH:
        raise ValueError(f"{where[:80]}… contains itself, or is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, list | tuple | range):
        return [to_json(item, f"{where}[{index}]", depth + 1) for index, item in enumerate(value)]
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(f"{where} has the key {key!r}, and JSON's keys are strings")
        return {key: to_json(item, f"{where}[{key!r}]", depth + 1) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    numpy = sys.modules.get("numpy")
    # Dates would become bare integers, and a long double has no exact Python type.
    if numpy and isinstance(value, numpy.ndarray | numpy.generic) and value.dtype.char not in "mMgG":
        return to_json(value.tolist(), where, depth + 1)
    raise TypeError(
        f"{where} is of type {type(value).__name__}, which JSON cannot hold. "
        "Convert it to strings, numbers, lists or dicts."
    )


def shorten(text: str, limit: int) -> str:
    """Keeps the head and the tail."""
    if len(text) > limit:
        half = limit // 2
        text = f"{text[:half]}\n[… {len(text) - 2 * half} characters dropped …]\n{text[len(text) - half :]}"
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
