"""The model's files: JSON and each member's own bytes. Loading them runs no pickle."""

import json
import mmap
from dataclasses import asdict
from pathlib import Path
from typing import IO

import pandas as pd

from procrisk.ensembles.learners import Fitted, Recipe
from procrisk.ensembles.model import Calibration, Ensemble, Feature, Scale, trained_on
from procrisk.errors import ProcriskError

FORMAT_VERSION = 2
_MAPPED_FROM_BYTES = 2**22
_DESCRIPTION = "ensemble.json"


def save_ensemble(model: Ensemble, folder: Path) -> None:
    folder.mkdir(parents=True)
    for fold, members in enumerate(model.members):
        for place, fitted in enumerate(members):
            with _member_file(folder, fold, place).open("wb") as file:
                write_member(file, fitted)
    description = {
        **vars(model),
        "format": FORMAT_VERSION,
        "recipe": asdict(model.recipe),
        "members": [len(members) for members in model.members],
    }
    (folder / _DESCRIPTION).write_text(json.dumps(description))


def load_ensemble(folder: Path) -> Ensemble:
    saved = json.loads((folder / _DESCRIPTION).read_text())
    if (version := saved.pop("format")) < FORMAT_VERSION:
        raise ProcriskError("The model was saved before procrisk's first release. Train one under another name.")
    if version > FORMAT_VERSION:
        raise ProcriskError("The model was saved by a newer procrisk. Upgrade to use it.")
    saved["recipe"] = Recipe(**saved["recipe"])
    saved["features"] = [Feature(*feature) for feature in saved["features"]]
    saved["trained_on"] = {group: trained_on(*record) for group, record in saved["trained_on"].items()}
    saved["scales"] = saved["scales"] and [Scale(*scale) for scale in saved["scales"]]
    saved["calibrations"] = saved["calibrations"] and [Calibration(*line) for line in saved["calibrations"]]
    saved["members"] = [
        [_read_member(_member_file(folder, fold, place)) for place in range(count)]
        for fold, count in enumerate(saved["members"])
    ]
    return Ensemble(**saved)


def write_member(file: IO[bytes], fitted: Fitted) -> None:
    file.write(fitted)
    if isinstance(fitted, memoryview) and isinstance(fitted.obj, mmap.mmap):
        # Writing has paged it in, and the driver has no further use for it.
        fitted.obj.madvise(mmap.MADV_DONTNEED)


def _read_member(path: Path) -> Fitted:
    if path.stat().st_size < _MAPPED_FROM_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _member_file(folder: Path, fold: int, place: int) -> Path:
    return folder / f"member-{fold}-{place}"


class _PyFunc:
    def __init__(self, model: Ensemble) -> None:
        self._model = model

    def predict(self, rows: pd.DataFrame, params: dict[str, object] | None = None) -> pd.DataFrame:
        return self._model.predict(rows[self._model.inputs])[self._model.outputs]


def _load_pyfunc(path: str) -> _PyFunc:
    """`mlflow.pyfunc.load_model` calls this, by this module's name: stored models depend on both names."""
    return _PyFunc(load_ensemble(Path(path)))
