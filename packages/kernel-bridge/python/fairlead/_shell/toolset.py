"""Makes Python functions from the host's descriptions of its tools."""

from __future__ import annotations

from fairlead._shell.calls import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_specs: dict[str, dict[str, Any]] = {}
_functions: dict[str, object] = {}


def replace(specs: list[dict[str, Any]]) -> None:
    _functions.clear()
    _specs.clear()
    _specs.update((spec["identifier"], spec) for spec in specs)


def names() -> list[str]:
    return list(_specs)


def function(name: str) -> object:
    """Finds a tool by its Python name, or by the host's."""
    spec = _specs.get(name) or next((spec for spec in _specs.values() if spec["name"] == name), None)
    if spec is None:
        message = f"There is no tool {name!r}. The tools are: {', '.join(_specs) or 'none'}"
        raise AttributeError(message)
    if name not in _functions:
        _functions[name] = _build(spec)
    return _functions[name]


def _build(spec: dict[str, Any]) -> object:
    from inspect import Parameter, Signature

    parameters = {parameter["identifier"]: parameter for parameter in spec["parameters"]}

    async def tool(**keywords: object) -> Any:
        arguments = {}
        for key, value in keywords.items():
            parameter = parameters.get(key)
            if parameter is None:
                arguments[key] = value
            elif value is not None or not parameter["omit_none"]:
                arguments[parameter["name"]] = value
        return await call(spec["name"], arguments)

    declared = [
        Parameter(
            identifier,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if parameter["required"] else _Source(parameter["default"]),
            annotation=_Source(parameter["annotation"]),
        )
        for identifier, parameter in parameters.items()
    ]
    if spec["rest"]:
        declared.append(Parameter(spec["rest"], Parameter.VAR_KEYWORD))
    tool.__name__ = tool.__qualname__ = spec["identifier"]
    tool.__module__ = "fairlead.tools"
    tool.__doc__ = spec["doc"]
    tool.__annotations__ = {identifier: parameter["annotation"] for identifier, parameter in parameters.items()}
    vars(tool)["__signature__"] = Signature(declared)
    return tool


class _Source(str):
    """Python source, shown without quotes and never evaluated."""

    def __repr__(self) -> str:
        return str(self)
