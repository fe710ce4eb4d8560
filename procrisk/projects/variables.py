"""The paper's seven variables, and its transformation."""

import numpy as np
import pandas as pd

from procrisk.lake.tables.profiles import PROJECT_VARIABLES

VARIABLES = list(PROJECT_VARIABLES)
_ZERO = 0.1


def logged(values: pd.DataFrame) -> pd.DataFrame:
    return np.log10(values.astype(float).clip(lower=_ZERO))


def in_words(variable: str) -> str:
    return variable.replace("_", " ")


def titled(variable: str) -> str:
    return f"{code_of(variable)} {in_words(variable)}"


def code_of(variable: str) -> str:
    return f"N{VARIABLES.index(variable) + 1}"
