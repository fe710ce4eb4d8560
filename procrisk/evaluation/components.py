"""Principal components of a correlation matrix, and whether it is worth taking them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2


class Components(NamedTuple):
    """A loading is a variable's correlation with a component."""

    eigenvalues: pd.Series
    loadings: pd.DataFrame


def varying(values: pd.DataFrame) -> pd.DataFrame:
    return values.loc[:, values.nunique() > 1]


def principal_components(values: pd.DataFrame) -> Components:
    """Of the columns that vary. A component's sign is arbitrary, so its largest loading is made positive."""
    values = varying(values)
    eigenvalues, vectors = np.linalg.eigh(values.corr())
    eigenvalues, vectors = eigenvalues[::-1].clip(0), vectors[:, ::-1]
    vectors = vectors * np.sign([column[np.abs(column).argmax()] for column in vectors.T])
    names = [f"PC{place + 1}" for place in range(len(eigenvalues))]
    return Components(pd.Series(eigenvalues, names), pd.DataFrame(vectors * eigenvalues**0.5, values.columns, names))


def kaiser_meyer_olkin(values: pd.DataFrame) -> float:
    """Near 1 where correlations are shared among many columns, and not only within pairs."""
    correlation = values.corr().to_numpy()
    inverse, apart = np.linalg.inv(correlation), ~np.eye(len(correlation), dtype=bool)
    partial = inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse)))
    whole = (correlation[apart] ** 2).sum()
    return float(whole / (whole + (partial[apart] ** 2).sum()))


def bartlett_sphericity(values: pd.DataFrame) -> float:
    """The p-value of the hypothesis that no two columns correlate."""
    rows, columns = values.shape
    statistic = -(rows - 1 - (2 * columns + 5) / 6) * np.linalg.slogdet(values.corr())[1]
    return float(chi2.sf(statistic, columns * (columns - 1) / 2))
