"""The profile of one project, from its seven numbers. On a local lake this needs no JVM."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from procrisk.ensembles.registry import CHAMPION, Registered, Registry
from procrisk.errors import ProcriskError
from procrisk.lake.location import Location
from procrisk.projects import model as stored
from procrisk.projects.project_rows import amount_readings
from procrisk.projects.variables import VARIABLES, titled
from procrisk.reading.sheet import MAX_AMOUNT
from procrisk.reports.wording import NOT_EVIDENCE
from procrisk.settings import PathLike, Settings

Values = Sequence[float | str | None]
_UNKNOWN = ("", "?", "NA")


@dataclass(frozen=True)
class Assignment:
    profile: int
    description: str
    confidence: float
    unusual: bool
    distance: float
    reasons: str | None
    unknown: list[str]
    remarks: list[str]

    @property
    def verdict(self) -> str:
        profile = f"profile {self.profile} ({self.description})"
        without = f" It was judged without {', '.join(self.unknown)}." if self.unknown else ""
        if self.unusual:
            return f"UNUSUAL: it fits no profile. {self.reasons} The nearest is {profile}.{without}"
        return f"It fits {profile}, with a confidence of {self.confidence:.0%}.{without}"

    def __str__(self) -> str:
        return "\n".join([self.verdict, "", *self.remarks, NOT_EVIDENCE])


def project_profile(values: Values, lake: PathLike | None = None, *, settings: Settings | None = None) -> Assignment:
    """`values` are N1 to N7, with None or "?" for one that is unknown."""
    settings = (settings or Settings()).overridden(lake=lake)
    numbers = seven_numbers(values, settings)
    return assignment_of(numbers, registered_model(settings)[0])


def registered_model(settings: Settings, version: str = CHAMPION) -> tuple[stored.ProfileModel, Registered]:
    location, name = Location.of(settings), settings.mlflow.project_profiles_model
    # Opening MLflow's store would create the folder.
    has_lake = location.folder is None or location.folder.is_dir()
    if not (found := has_lake and Registry(settings.mlflow, location).load_with(stored.load, name, version)):
        raise ProcriskError(f"{location.name} has no model {name}. Run project-profiles with --projects PATH first.")
    return found


def seven_numbers(values: Values, settings: Settings) -> dict[str, float]:
    if len(values) != len(VARIABLES):
        raise ProcriskError(
            f'Give seven values, with "?" for one that is unknown: {", ".join(map(titled, VARIABLES))}.'
        )
    return {name: _number(name, value, settings) for name, value in zip(VARIABLES, values, strict=True)}


def assignment_of(numbers: dict[str, float], model: stored.ProfileModel) -> Assignment:
    [row] = model.predict(pd.DataFrame([numbers])).itertuples()
    if math.isnan(row.profile):
        raise ProcriskError(f"Give at least two of {', '.join(map(titled, model.variables))}.")
    profile, unknown = int(row.profile), [titled(name) for name in model.variables if math.isnan(numbers[name])]
    return Assignment(
        profile,
        model.descriptions[profile - 1],
        row.confidence,
        row.unusual,
        row.distance,
        row.reasons,
        unknown,
        model.remarks,
    )


def _number(name: str, value: float | str | None, settings: Settings) -> float:
    if value is None or value != value or str(value).strip().upper() in _UNKNOWN:
        return math.nan
    readings = amount_readings(value) if isinstance(value, str) else (value, value)
    possible = {reading for reading in readings if reading is not None}
    if len(possible) > 1 and not settings.decimal_mark:
        raise ProcriskError(
            f'{titled(name)}: "{value}" could be {readings[0]} or {readings[1]}. Leave out the separator.'
        )
    number = readings[settings.decimal_mark == "comma"] if len(possible) > 1 else next(iter(possible), None)
    if number is None or not 0 <= number <= MAX_AMOUNT:
        raise ProcriskError(f'{titled(name)}: "{value}" is not a number from 0 to {MAX_AMOUNT:.0e}.')
    return number
