import numpy as np
import pandas as pd
import pytest

from procrisk.evaluation.drift import reference_of, shifts


def test_a_shift_and_new_gaps_show_and_a_fresh_sample_does_not():
    random = np.random.default_rng(0)
    then, now = (pd.DataFrame(random.normal(size=(20_000, 3)), columns=["same", "moved", "gaps"]) for _ in range(2))
    now["moved"] += 0.5
    now.loc[::5, "gaps"] = np.nan
    found = {shift.subject: shift.stability_index for shift in shifts(reference_of(then), now, 2020)}
    # Between two normal laws the index is the square of their distance; deciles lose a little of it.
    assert found["moved"] == pytest.approx(0.24, abs=0.03)
    assert found["same"] < 0.01 < 1 < found["gaps"]
