"""The paper's description of its data: Tables 2 and 3, and Figure 2."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.ensembles.sampling import LABEL

CLASSES = {True: "sanctioned", False: "not sanctioned"}


def statistics(rows: DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Quartiles are approximate, to a ten-thousandth in rank."""
    summaries = [
        F.array(
            F.count(value), F.avg(value), F.stddev(value), *(F.percentile_approx(value, q) for q in (0.25, 0.5, 0.75))
        )
        for value in (F.col(name).cast("double") for name in names)
    ]
    columns = ["count", "mean", "sd", "first_quartile", "median", "third_quartile"]
    return pd.DataFrame(list(rows.agg(*summaries).collect()[0]), pd.Index(names, name="variable"), columns)


def class_sizes(rows: DataFrame) -> pd.DataFrame:
    counts = pd.DataFrame(rows.groupBy("split", LABEL).count().toPandas())
    return counts.pivot(index="split", columns=LABEL, values="count").rename(columns=CLASSES)


def correlations(rows: DataFrame, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Pearson's r within each class, over the rows that have both variables."""
    pairs = list(combinations(range(len(names)), 2))
    # corr() divides by zero for a constant variable, which ANSI mode refuses.
    parts = [
        (F.regr_sxy(names[a], names[b]), F.regr_sxx(names[a], names[b]) * F.regr_syy(names[a], names[b]))
        for a, b in pairs
    ]
    values = F.array(*(F.try_divide(covariance, F.sqrt(variances)) for covariance, variances in parts))
    tables = {}
    for label, found in sorted(rows.groupBy(LABEL).agg(values).collect()):
        matrix = np.eye(len(names))
        for (a, b), value in zip(pairs, found, strict=True):
            matrix[a, b] = matrix[b, a] = np.nan if value is None else value
        tables[CLASSES[label]] = pd.DataFrame(matrix, pd.Index(names, name="variable"), list(names))
    return tables
