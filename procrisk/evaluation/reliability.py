"""Whether probabilities come true."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.special import betaincinv

from procrisk.spark.expressions import total


def reliability(rows: DataFrame, label: str) -> pd.DataFrame:
    """Predicted and observed rates, in bins that each double the probability, with Jeffreys' 95% intervals."""
    bins = rows.groupBy(F.floor(F.log2("probability")).alias("bin")).agg(
        F.count("*").alias("rows"),
        F.count_if(label).alias("positives"),
        (total("probability") / F.count("*")).alias("predicted"),
    )
    table = pd.DataFrame(bins.toPandas()).sort_values("bin", ignore_index=True).drop(columns="bin")
    low, high = (
        betaincinv(table["positives"] + 0.5, table["rows"] - table["positives"] + 0.5, q) for q in (0.025, 0.975)
    )
    observed = table["positives"] / table["rows"]
    return table.assign(observed=observed, low=observed.clip(upper=low), high=observed.clip(lower=high))
