"""The style that all plots share. They use no pyplot, so a notebook's own figures are left alone."""

import io
import math
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

GUIDE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 1}
_IN_A_ROW = 4


def new_panels(title: str, count: int = 1, inches: tuple[float, float] = (6.4, 4.8)) -> tuple[Figure, list[Axes]]:
    columns = min(count, _IN_A_ROW)
    rows = math.ceil(count / columns)
    figure = Figure((inches[0] * columns, inches[1] * rows), layout="constrained")
    if title:
        figure.suptitle(title)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def colour(place: int) -> tuple[float, float, float, float]:
    """Ten strong colours, then their pale twins."""
    return colormaps["tab20"](2 * place % 20 + place // 10 % 2)


def as_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    # Otherwise a name with two dollar signs is read as a formula.
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    figure.savefig(content, format="png", dpi=110)
    return content.getvalue()
