"""The host's tools, as async functions with keyword arguments. The set may change between cells."""

from fairlead._shell import toolset as _toolset


def __getattr__(name: str) -> object:
    return _toolset.names() if name == "__all__" else _toolset.function(name)


def __dir__() -> list[str]:
    return _toolset.names()
