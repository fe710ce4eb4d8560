"""Plots of how values are spread, as PNG files."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.patches import Circle

from procrisk.reports.canvas import GUIDE, as_png, colour, new_panels

_SMALL_PANEL = (3.0, 2.9)


def distributions(panels: Mapping[str, tuple[pd.Series, pd.Series]], title: str, x_label: str) -> bytes:
    """Each panel has its values, and their density."""
    figure, all_axes = new_panels(title, len(panels), _SMALL_PANEL)
    for axes, (name, (values, density)) in zip(all_axes, panels.items(), strict=True):
        axes.hist(values, 40, density=True, color=colour(10))
        axes.plot(density.index, density, color=colour(0))
        top = axes.get_ylim()[1]
        low, first, median, third, high = values.quantile([0, 0.25, 0.5, 0.75, 1])
        axes.hlines(1.1 * top, low, high, "grey", linewidth=1)
        axes.hlines(1.1 * top, first, third, "grey", linewidth=7)
        axes.plot(median, 1.1 * top, "|", color="black", markersize=11)
        axes.set(title=name, xlabel=x_label, ylim=(0, 1.2 * top))
    return as_png(figure)


def cumulative(values: pd.DataFrame, title: str, x_label: str) -> bytes:
    figure, [axes] = new_panels(title, inches=(8, 4.4))
    for name in values:
        axes.ecdf(values[name], label=name)
    axes.set(xlabel=x_label, ylabel="Share at or below")
    figure.legend(loc="outside right center", frameon=False)
    return as_png(figure)


def loadings(panels: Mapping[str, pd.DataFrame], title: str) -> bytes:
    """Each table has a row per variable, and two components."""
    figure, all_axes = new_panels(title, len(panels), _SMALL_PANEL)
    variables = sorted({name for table in panels.values() for name in table.index})
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        axes.add_patch(Circle((0, 0), 1, fill=False, **GUIDE))
        axes.axhline(0, **GUIDE)
        axes.axvline(0, **GUIDE)
        for variable, (x, y) in table.iterrows():
            own = colour(variables.index(variable))
            axes.arrow(0, 0, x, y, color=own, head_width=0.05, length_includes_head=True)
            # Variables that point the same way must not hide each other's names.
            beyond = 1 + (0.12 + 0.17 * (variables.index(variable) % 2)) / max(np.hypot(x, y), 0.1)
            axes.text(x * beyond, y * beyond, variable, color=own, ha="center", va="center", fontsize=8)
        limits = (-1.45, 1.45)
        axes.set(title=name, xlabel=table.columns[0], ylabel=table.columns[1], xlim=limits, ylim=limits, aspect=1)
    return as_png(figure)


def cluster_map(points: pd.DataFrame, title: str, mark: tuple[float, float] | None = None) -> bytes:
    """`points` has the columns x, y and cluster, which is numbered from 1."""
    figure, [axes] = new_panels(title, inches=(7.2, 6))
    for cluster, own in points.groupby("cluster"):
        axes.scatter(
            own["x"], own["y"], s=np.clip(20_000 / len(points), 2, 14), color=colour(cluster - 1), linewidths=0
        )
        box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": "grey"}
        axes.text(own["x"].median(), own["y"].median(), str(cluster), ha="center", va="center", bbox=box)
    if mark:
        axes.plot(*mark, "*", color="black", markersize=20, markeredgecolor="white", zorder=5)
    axes.set(xticks=[], yticks=[], aspect=1)
    return as_png(figure)
