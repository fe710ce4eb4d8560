"""Bars, lines and tables of shades, as PNG files."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from procrisk.reports.canvas import GUIDE, as_png, colour, new_panels
from procrisk.reports.wording import score_text

_RAISES, _LOWERS, _NEUTRAL = "#c0504d", "#4f81bd", "#7f7f7f"


def reliability_plot(table: pd.DataFrame, title: str) -> bytes:
    figure, [axes] = new_panels(title)
    errors = np.array([table["observed"] - table["low"], table["high"] - table["observed"]])
    axes.errorbar(
        table["predicted"], table["observed"], errors, fmt="o", capsize=3, label="Observed, with 95% interval"
    )
    axes.axline((0, 0), slope=1, label="Perfect calibration", **GUIDE)
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(0, None), ylim=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return as_png(figure)


def line_plot(
    panels: Mapping[str, pd.DataFrame], title: str, y_label: str, marks: Mapping[str, float] | None = None
) -> bytes:
    """One panel per table, with a line per column against the index. A mark is a vertical line in its panel."""
    figure, all_axes = new_panels(title, len(panels))
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        for column in table:
            axes.plot(table.index, table[column], marker=".", label=str(column).replace("_", " "))
        if marks and name in marks:
            axes.axvline(marks[name], **GUIDE)
        if table.index.dtype == object:
            axes.tick_params("x", labelrotation=90)
        axes.set(title=name, xlabel=str(table.index.name).replace("_", " "), ylabel=y_label, ylim=(0, 1.02))
        axes.legend()
    return as_png(figure)


def bar_plot(values: pd.Series, title: str, x_label: str, groups: Mapping[str, str] | None = None) -> bytes:
    """The first value is at the top. With `groups`, each has a colour."""
    figure, [axes] = new_panels(title)
    places = pd.Series(-np.arange(len(values)), values.index)
    for group, own in values.groupby(groups or (lambda _: ""), sort=False):
        axes.barh(places[own.index], own, label=group)
    axes.set_yticks(places, values.index)
    axes.set(xlabel=x_label)
    if groups:
        axes.legend()
    return as_png(figure)


def share_bars(panels: Mapping[str, pd.DataFrame], title: str, chance: Sequence[float]) -> bytes:
    """One panel per table of shares, with a cluster per row and a bar per column. A dashed line marks chance."""
    figure, all_axes = new_panels(title, len(panels))
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        clusters, width = np.arange(len(table)), 0.8 / len(table.columns)
        for place, column in enumerate(table):
            bars = axes.bar(clusters - 0.4 + (place + 0.5) * width, table[column], width, label=column)
            axes.bar_label(bars, fmt="{:.0%}", fontsize=7)
        axes.hlines(chance, clusters - 0.45, clusters + 0.45, label="Chance", **GUIDE)
        axes.set_xticks(clusters, table.index)
        axes.set(title=name, xlabel=table.index.name)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return as_png(figure)


def rate_map(rates: pd.DataFrame, title: str) -> bytes:
    """A table of shares. A dash marks a cell that has none."""
    figure, [axes] = new_panels(title)
    highest = max(rates.max(axis=None), 0.01)
    _draw_cells(axes, rates, 0, highest, "{:.1%}", "–")
    axes.set(xlabel=rates.columns.name, aspect="auto")
    return as_png(figure)


def waterfall(parts: Mapping[str, float], title: str, scale: str) -> bytes:
    """From the first part, through the others by size, to their sum."""
    figure, [axes] = new_panels(textwrap.fill(title, 64), inches=(8.4, 1.1 + 0.32 * len(parts)))
    first, *others = parts.items()
    names, steps = zip(first, *sorted(others, key=lambda part: -abs(part[1])), strict=True)
    ends = np.cumsum(steps)
    colours = [_NEUTRAL, *(_RAISES if step > 0 else _LOWERS for step in steps[1:]), _NEUTRAL]
    places = -np.arange(len(steps) + 1)
    bars = axes.barh(places, [*steps, ends[-1]], left=[0, *ends[:-1], 0], color=colours)
    total = score_text(ends[-1]) if scale == "score" else f"{ends[-1]:.3f}"
    axes.bar_label(bars, [f"{steps[0]:.3f}", *(f"{step:+.3f}" for step in steps[1:]), total], padding=3)
    axes.vlines(ends, places[1:], places[:-1], color=_NEUTRAL, linewidth=0.8)
    axes.set_yticks(places, [*(textwrap.fill(name, 46, max_lines=2) for name in names), "total"], fontsize=9)
    axes.use_sticky_edges = False
    axes.set(xlabel=scale, xmargin=0.2)
    return as_png(figure)


def grouped_bars(table: pd.DataFrame, title: str, y_label: str) -> bytes:
    """A cluster per row, and a bar per column."""
    figure, [axes] = new_panels(title, inches=(max(6.4, 1.2 * len(table) + 1.5), 4))
    clusters, width = np.arange(len(table)), 0.8 / len(table.columns)
    for place, column in enumerate(table):
        axes.bar(clusters - 0.4 + (place + 0.5) * width, table[column], width, label=column, color=colour(place))
    axes.set_xticks(clusters, [textwrap.fill(str(name), 14) for name in table.index])
    axes.set(xlabel=table.index.name, ylabel=y_label)
    figure.legend(loc="outside right center", frameon=False, fontsize=8)
    return as_png(figure)


def heat_maps(panels: Mapping[str, pd.DataFrame], title: str, lowest: float) -> bytes:
    """One panel per table of values from `lowest` to 1."""
    figure, all_axes = new_panels(title, len(panels))
    for axes, (name, table) in zip(all_axes, panels.items(), strict=True):
        _draw_cells(axes, table, lowest, 1, "{:.2f}", "")
        axes.tick_params("x", labelrotation=90 if len(table) > 2 else 0)
        axes.set(title=name)
    return as_png(figure)


def _draw_cells(axes: Axes, table: pd.DataFrame, lowest: float, highest: float, form: str, gap: str) -> None:
    axes.imshow(table, vmin=lowest, vmax=highest, cmap="RdBu_r" if lowest < 0 else "Blues")
    axes.set_xticks(range(len(table.columns)), table.columns)
    axes.set_yticks(range(len(table)), table.index)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        is_dark, is_crowded = abs(value) > 0.6 * highest, len(table.columns) > 8
        style = {"color": "white" if is_dark else "black", "fontsize": 5 if is_crowded else 10}
        axes.text(column, row, gap if np.isnan(value) else form.format(value), style, ha="center", va="center")
