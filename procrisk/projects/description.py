"""The paper's description of the fitted projects."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.signal import find_peaks
from scipy.stats import gaussian_kde, ks_2samp, median_abs_deviation

from procrisk.evaluation.components import principal_components
from procrisk.projects.variables import code_of, logged, titled
from procrisk.reports import scatter_plots
from procrisk.reports.page import Section
from procrisk.reports.plots import line_plot

_DENSITY_POINTS = 512
_LEAST_PEAK = 0.01
_VARIANCE_KEPT = 0.9
_QUADRANTS = {(True, True): "q1", (False, True): "q2", (False, False): "q3", (True, False): "q4"}


def description_sections(values: pd.DataFrame, profile: pd.Series) -> Iterator[Section]:
    logs = logged(values)
    yield Section("statistics", "The variables", table=_statistics(values))

    densities = {name: density(logs[name]) for name in logs}
    rows = [
        (titled(name), *(f"{10**edge:,.0f}" for edge in edges), f"{probability:.1%}")
        for name in logs
        for *edges, probability in peaks(densities[name], logs[name])
    ]
    panels = {titled(name): (logs[name], densities[name]) for name in logs}
    yield Section(
        "peaks",
        "Peaks of density",
        "On the scale of log10, where zero becomes 0.1. A peak reaches from one trough to the next.",
        pd.DataFrame(rows, columns=["Variable", "From", "Peak", "To", "Probability"]),
        scatter_plots.distributions(panels, "Box plots, histograms and densities", "log10"),
    )

    tests = [(code_of(a), code_of(b), ks_2samp(logs[a], logs[b], method="asymp")) for a, b in combinations(logs, 2)]
    rows_of_tests = [(f"{a} and {b}", round(test.statistic, 3), f"{test.pvalue:.2g}") for a, b, test in tests]
    yield Section(
        "distributions",
        "Cumulative distributions, and Kolmogorov-Smirnov tests",
        "A p-value under 0.05 says that two variables differ in distribution. Ties make it approximate.",
        pd.DataFrame(rows_of_tests, columns=["Pair", "Statistic", "p"]),
        scatter_plots.cumulative(logs.rename(columns=titled), "Empirical cumulative distributions", "log10"),
    )
    yield from _component_sections(logs.rename(columns=code_of), profile)


def density(values: pd.Series) -> pd.Series:
    """With the bandwidth and range of R's `density`, but never narrower than the grid can show."""
    spread = min(values.std(), (values.quantile(0.75) - values.quantile(0.25)) / 1.34) or values.std()
    bandwidth = max(0.9 * spread * len(values) ** -0.2, 2 * np.ptp(values) / _DENSITY_POINTS)
    grid = np.linspace(values.min() - 3 * bandwidth, values.max() + 3 * bandwidth, _DENSITY_POINTS)
    return pd.Series(gaussian_kde(values, bandwidth / values.std())(grid), grid)


def peaks(curve: pd.Series, values: pd.Series) -> list[tuple[float, float, float, float]]:
    """The start, top, end and probability of each main peak."""
    tops, _ = find_peaks(curve, prominence=0.02 * curve.max())
    troughs = [curve.iloc[left:right].idxmin() for left, right in pairwise(tops)]
    found = []
    for top, (start, end) in zip(tops, pairwise([-np.inf, *troughs, np.inf]), strict=True):
        inside = values[(values > start) & (values <= end)]
        if (probability := len(inside) / len(values)) >= _LEAST_PEAK:
            found.append(
                (inside.min(), np.clip(curve.index[top], inside.min(), inside.max()), inside.max(), probability)
            )
    return found


def _statistics(values: pd.DataFrame) -> pd.DataFrame:
    table = values.describe().T.drop(columns="count").rename(columns={"50%": "median", "std": "sd"})
    table["IQR"] = table["75%"] - table["25%"]
    table["MAD"] = median_abs_deviation(values, scale="normal")
    shown = table.apply(lambda column: column.map(lambda value: f"{value:,.{0 if value >= 100 else 2}f}"))
    return shown.rename(index=titled).reset_index(names="Variable")


def _component_sections(logs: pd.DataFrame, profile: pd.Series) -> Iterator[Section]:
    eigenvalues, loadings = principal_components(logs)
    shares = eigenvalues / eigenvalues.sum()
    kept = max(2, int((shares.cumsum() < _VARIANCE_KEPT).sum()) + 1)
    scree = pd.DataFrame({"share": shares, "cumulative": shares.cumsum()}).rename_axis("component")
    yield Section(
        "scree",
        "Principal components",
        f"The first {kept} hold {shares[:kept].sum():.0%} of the variance. Loadings are correlations.",
        loadings.round(2).reset_index(names="Variable"),
        line_plot({"": scree}, "Scree plot", "Share of variance"),
    )
    pairs = {f"{a} and {b}": loadings[[a, b]] for a, b in combinations(loadings.columns[:kept], 2)}
    yield Section("loadings", "Loadings", plot=scatter_plots.loadings(pairs, "All fitted projects"))

    found = {f"Profile {number}": principal_components(own).loadings for number, own in logs.groupby(profile)}
    planes = {name: own.iloc[:, :2] for name, own in found.items() if own.shape[1] > 1}
    quadrants = [
        {"Profile": name}
        | {
            quadrant: ", ".join(plane.index[((plane >= 0) == signs).all(axis=1)])
            for signs, quadrant in _QUADRANTS.items()
        }
        for name, plane in planes.items()
    ]
    if planes:
        yield Section(
            "quadrants",
            "Loadings and quadrants in each profile",
            "On each profile's own first two components. Variables that are constant in it are left out.",
            pd.DataFrame(quadrants),
            scatter_plots.loadings(planes, "Each profile"),
        )
