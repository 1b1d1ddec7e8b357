"""What a cell can ask of its host. The host's tools are in `fairlead.tools`."""

from fairlead import tools
from fairlead._shell.calls import ToolError, call
from fairlead._shell.displays import display

__all__ = ["ToolError", "call", "display", "tools"]
