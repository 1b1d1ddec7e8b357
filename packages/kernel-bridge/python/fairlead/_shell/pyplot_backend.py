"""A matplotlib backend whose `show()` sends the figures to the host."""

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from fairlead._shell.displays import display, show_figures


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        display(self.canvas.figure)


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager


def show(*_args: object, **_keywords: object) -> None:
    show_figures()
