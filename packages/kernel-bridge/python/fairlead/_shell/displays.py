"""Rich output as MIME bundles, by Jupyter's `_repr_*_` conventions. It needs no IPython."""

from __future__ import annotations

import io
import json
import sys
from binascii import b2a_base64
from collections.abc import Mapping

from fairlead._shell import link, streams
from fairlead._shell.values import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_METHODS = {
    "_repr_html_": "text/html",
    "_repr_markdown_": "text/markdown",
    "_repr_latex_": "text/latex",
    "_repr_json_": "application/json",
    "_repr_svg_": "image/svg+xml",
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
}
_PLAIN_TYPES = frozenset({int, float, bool, str, bytes, list, tuple, dict, set})

_EMPTY_SAVE = (
    "The figure that was saved is empty. pyplot closes its figures at plt.show() and at the end of each cell. "
    "Call savefig before that, or keep the figure (fig = plt.gcf()) and call fig.savefig later."
)

max_text_chars = 0
_is_rendering = False


def display(*values: object, raw: bool = False, **_ignored: object) -> None:
    """Shows each value in its richest forms. With `raw`, each is already a map from MIME type to data."""
    for value in values:
        if raw and isinstance(value, Mapping):
            publish(value)
        elif "IPython" in sys.modules and (show := _method(value, "_ipython_display_")):
            show()
        else:
            publish({"text/plain": repr(value), **rich_forms(value)})


def publish(bundle: Mapping[str, object]) -> None:
    data = {str(mime): _as_text(content) for mime, content in bundle.items()}
    if "text/plain" in data:
        data["text/plain"] = shorten(data["text/plain"], max_text_chars)
    streams.flush()
    link.current().send(link.encode_checked({"type": "display", "data": data}, "The display"))


def rich_forms(value: object) -> dict[str, object]:
    if type(value) in _PLAIN_TYPES or isinstance(value, type):
        return {}
    figures = sys.modules.get("matplotlib.figure")
    if figures and isinstance(value, figures.Figure):
        return {"image/png": _render(value)}
    bundle = _call(value, "_repr_mimebundle_", include=None, exclude=None)
    forms = dict(bundle) if isinstance(bundle, Mapping) else {}
    for name, mime in _METHODS.items():
        if mime not in forms and isinstance(content := _call(value, name), str | bytes | dict | list):
            forms[mime] = content
    return forms


def show_figures() -> None:
    """Displays and closes pyplot's open figures."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        try:
            for number in pyplot.get_fignums():
                if (figure := pyplot.figure(number)).get_axes() or figure.images or figure.texts:
                    display(figure)
        finally:
            pyplot.close("all")


def watch_for_empty_save(figure: Any) -> None:
    """pyplot calls this for each new figure, such as the blank one that `plt.savefig` makes when none is open."""

    def on_draw(event: Any) -> None:
        if event.canvas.is_saving() and not _is_rendering and _is_empty(figure):
            figure.canvas.mpl_disconnect(connection)  # One save can draw several times.
            print(_EMPTY_SAVE, file=sys.stderr)

    connection = figure.canvas.mpl_connect("draw_event", on_draw)


def _is_empty(figure: Any) -> bool:
    """The title and labels of axes do not count as content."""
    if any(axes.has_data() or axes.texts or axes.tables or axes.artists for axes in figure.get_axes()):
        return False
    return all(child is figure.patch or child in figure.get_axes() for child in figure.get_children())


def _render(figure: Any) -> bytes:
    global _is_rendering
    image = io.BytesIO()
    try:
        _is_rendering = True
        figure.savefig(image, format="png", bbox_inches="tight")
    finally:
        _is_rendering = False
        # Otherwise it would be shown again at the end of the cell.
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
    return image.getvalue()


def _method(value: object, name: str) -> Any:
    # Looked up on the type, since mocks and proxies claim to have every attribute.
    return getattr(value, name) if callable(getattr(type(value), name, None)) else None


def _call(value: object, name: str, **keywords: object) -> object:
    method = _method(value, name)
    try:
        result = method(**keywords) if method else None
    except NotImplementedError:
        return None
    except Exception as error:
        print(f"{type(value).__name__}.{name} failed: {error!r}", file=sys.stderr)
        return None
    return result[0] if isinstance(result, tuple) and result else result


def _as_text(content: object) -> str:
    if isinstance(content, bytes):
        return b2a_base64(content, newline=False).decode()
    return content if isinstance(content, str) else json.dumps(content, default=str)
