"""Plots as PNG files, in one style. They use no pyplot, so a notebook's own figures are left alone."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_PANEL_INCHES = (6.4, 4.8)
_GUIDE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 1}


def reliability_plot(table: pd.DataFrame, title: str) -> bytes:
    figure, [axes] = _panels(title)
    errors = np.array([table["observed"] - table["low"], table["high"] - table["observed"]])
    axes.errorbar(
        table["predicted"], table["observed"], errors, fmt="o", capsize=3, label="Observed, with 95% interval"
    )
    axes.axline((0, 0), slope=1, label="Perfect calibration", **_GUIDE)
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(0, None), ylim=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return _png(figure)


def line_plot(
    panels: Mapping[str, pd.DataFrame], title: str, y_label: str, marks: Mapping[str, float] | None = None
) -> bytes:
    """One panel per table, with a line per column against the index. A mark is a vertical line in its panel."""
    figure, all_axes = _panels(title, len(panels))
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        for column in table:
            axes.plot(table.index, table[column], marker=".", label=str(column).replace("_", " "))
        if marks and name in marks:
            axes.axvline(marks[name], **_GUIDE)
        if table.index.dtype == object:
            axes.tick_params("x", labelrotation=90)
        axes.set(title=name, xlabel=str(table.index.name).replace("_", " "), ylabel=y_label, ylim=(0, 1.02))
        axes.legend()
    return _png(figure)


def bar_plot(values: pd.Series, title: str, x_label: str) -> bytes:
    figure, [axes] = _panels(title)
    axes.barh(values.index[::-1], values[::-1])
    axes.set(xlabel=x_label)
    return _png(figure)


def heat_maps(panels: Mapping[str, pd.DataFrame], title: str, lowest: float) -> bytes:
    """One panel per table of values from `lowest` to 1."""
    figure, all_axes = _panels(title, len(panels))
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        axes.imshow(table, vmin=lowest, vmax=1, cmap="RdBu_r" if lowest < 0 else "Blues")
        axes.set_xticks(range(len(table.columns)), table.columns, rotation=90 if len(table) > 2 else 0)
        axes.set_yticks(range(len(table)), table.index)
        axes.set(title=name)
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            style = {"color": "white" if abs(value) > 0.6 else "black", "fontsize": 5 if len(table) > 8 else 10}
            axes.text(column, row, "" if np.isnan(value) else f"{value:.2f}", style, ha="center", va="center")
    return _png(figure)


def _panels(title: str, count: int = 1) -> tuple[Figure, list[Axes]]:
    width, height = _PANEL_INCHES
    figure = Figure((width * count, height), layout="constrained")
    figure.suptitle(title)
    return figure, [figure.add_subplot(1, count, place + 1) for place in range(count)]


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=120)
    return content.getvalue()
