"""Stands in for `__main__` in a multiprocessing worker that was spawned rather than forked.

Such a worker cannot import what a cell defined. If it failed while unpickling its task, the pool would wait for
ever. So every name unpickles, and fails when it is used.
"""


def __getattr__(name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)

    def refuse(*_args: object, **_keywords: object) -> None:
        raise RuntimeError(
            f"{name!r} was defined in a cell, so a spawned process cannot import it. "
            "Use multiprocessing.get_context('fork'), or move it to a module in the working folder."
        )

    def accept(*_args: object) -> None:
        pass

    members = {"__init__": refuse, "__call__": refuse, "__getattr__": refuse, "__reduce_ex__": refuse}
    return type(name, (), {**members, "__setstate__": accept})
