"""Every setting, its default, and how a YAML file and `--set` change it."""

import difflib
import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from procrisk.errors import ProcriskError

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
LearnerName = Literal["extra_trees", "lightgbm", "random_forest", "synapseml"]
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal["point", "comma"]


def path_list(paths: Paths | None) -> list[str]:
    """Accept one path or several."""
    if paths is None:
        return []
    several = paths if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]
    return [str(path) for path in several]


def _optional_text(value: object) -> str | None:
    return None if value is None else str(value)


def _names(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value or []


def _phrases(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value or []


Phrases = Annotated[list[str], BeforeValidator(_phrases)]
PathList = Annotated[list[str], BeforeValidator(path_list)]
Location = Annotated[str | None, BeforeValidator(_optional_text)]


class Strict(BaseModel):
    """A mapping from a user's file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, populate_by_name=True)


class MlflowSettings(Strict):
    tracking_uri: str | None = None
    registry_uri: str | None = None
    experiment: str = "procrisk"
    registered_model: str = "procrisk_corruption"
    cost_growth_model: str = "procrisk_cost_growth"
    unit_risk_model: str = "procrisk_unit_risk"
    project_profiles_model: str = "procrisk_project_profiles"


class CostGrowthSettings(Strict):
    follow_up_days: int | None = Field(None, ge=0, le=36_500)
    # A fiscal year, or a date.
    test_from: Annotated[int, Field(ge=1900, le=2100)] | date | None = Field(None, union_mode="left_to_right")
    observed_until: date | None = None
    min_planned_value: float = Field(10_000, gt=0)
    fiscal_year_starts: int = Field(10, ge=1, le=12)


class RelatedTable(Strict):
    path: PathList = Field(min_length=1)
    id: str | None = None
    # A name for each pair of columns with a start and an end.
    durations: dict[str, tuple[str, str]] = {}


class UnitRiskSettings(Strict):
    id: str | None = None
    agency: str | None = None
    label: str | None = None
    positive: str | None = None
    label_list: PathList = []
    list_id: str | None = None
    grounds_column: str | None = None
    # Legal grounds have commas of their own.
    grounds: Annotated[list[Annotated[str, Field(pattern=r"\w")]], BeforeValidator(path_list)] = []
    related: dict[Annotated[str, Field(min_length=1)], RelatedTable] = {}
    ignore: Phrases = []
    keep: Phrases = []
    categories: Phrases = []
    giveaway_auc: float = Field(0.85, gt=0.5)


class ProjectProfilesSettings(Strict):
    profiles: int = Field(10, ge=2, le=30)
    fit_on: Phrases = []
    max_fitted: int = Field(25_000, ge=100, le=200_000)
    repeats: int = Field(20, ge=2, le=100)
    alert_share: float = Field(0.005, gt=0, le=0.2)


class CaseProfilesSettings(Strict):
    size: int = Field(2, ge=2, le=5)
    glossary: Location = None
    min_word_share: float = Field(0.001, ge=0, le=1)
    only_bidding: bool = False


class LegalThreshold(Strict):
    """In the lake's currency. Of those that apply to a contract, the last counts."""

    amount: float = Field(gt=0, allow_inf_nan=False)
    from_year: int = 0
    contract_type: Literal["ADQ", "S", "AR", "OP", "SLAOP"] | None = None


def _thresholds(value: object) -> object:
    return [{"amount": value}] if isinstance(value, str | int | float) else value or []


class RedFlagSettings(Strict):
    tender_days: int = Field(15, ge=0)
    tender_days_by_method: dict[str, int] = {}
    tender_methods: Phrases = []
    excluded_methods: Phrases = []
    no_price_comparison: Phrases = []
    shortest_decision_days: int = Field(1, ge=0)
    longest_decision_days: int = Field(180, ge=1)
    competition_threshold: Annotated[list[LegalThreshold], BeforeValidator(_thresholds)] = []
    just_under: float = Field(0.05, gt=0, lt=1)
    split_days: int = Field(7, ge=0, le=366)
    dominant_share: float = Field(0.5, gt=0, le=1)
    concentration: float = Field(0.25, gt=0, le=1)
    jump: float = Field(10, gt=1)
    fence: float = Field(1.5, gt=0)
    # Nigrini's bound of nonconformity.
    benford_deviation: float = Field(0.015, gt=0)
    min_bids: int = Field(2, ge=1)
    min_processes: int = Field(20, ge=1)
    min_contracts: int = Field(10, ge=1)
    min_market: int = Field(30, ge=5)


class Settings(Strict):
    """The settings of a job. docs/settings.md describes each."""

    contracts: PathList = []
    sanctions: PathList = []
    corrections: PathList = []
    awards: PathList = []
    exclusions: PathList = []
    units: PathList = []
    projects: PathList = []
    amendments: PathList = []
    cases: PathList = []
    replaces: PathList = []
    remove: PathList = []
    lake: Location = None
    # pydantic reserves the attribute `schema`.
    catalog_schema: str | None = Field(None, alias="schema")

    layouts: PathList = []
    columns: dict[str, str] = {}
    sanction_columns: dict[str, str] = {}
    award_columns: dict[str, str] = {}
    exclusion_columns: dict[str, str] = {}
    project_columns: dict[str, str] = {}
    amendment_columns: dict[str, str] = {}
    case_columns: dict[str, str] = {}
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    currency: str | None = Field(None, pattern=r"^[A-Za-z]{3}$")
    buyer_level: Literal["institution", "purchasing_unit"] | None = None
    country: str | None = Field(None, pattern=r"^[A-Za-z]{2}$")
    max_rejected_share: float = Field(0.1, ge=0, le=1)
    keep_older_lists: bool = False
    max_lost_share: float = Field(0.1, ge=0, le=1)

    preset: Literal["default", "paper"] = "default"
    rank_by: Literal["model", "flags"] | None = None
    use_verdicts: bool = False
    as_of: date | None = None
    variables: Annotated[list[str], BeforeValidator(_names)] = []
    learner: LearnerName | None = None
    trees: int | None = Field(None, ge=1, le=10_000)
    members: int | None = Field(None, ge=1, le=1_000)
    member_rows: int = Field(10_000, ge=100)
    folds: int = Field(5, ge=2, le=20)
    seed: int = Field(0, ge=0, lt=2**31)
    review_budget: float = Field(0.01, gt=0, le=1)
    recent_years: int | None = Field(None, ge=1)

    abandon_after_minutes: float = Field(15, ge=0)
    # Delta refuses less, since a running query may still need the files.
    keep_days: int = Field(7, ge=7)

    red_flags: RedFlagSettings = RedFlagSettings()
    cost_growth: CostGrowthSettings = CostGrowthSettings()
    unit_risk: UnitRiskSettings = UnitRiskSettings()
    project_profiles: ProjectProfilesSettings = ProjectProfilesSettings()
    case_profiles: CaseProfilesSettings = CaseProfilesSettings()
    mlflow: MlflowSettings = MlflowSettings()
    spark: dict[str, str | bool] = {}

    def overridden(self, **given: object) -> "Settings":
        """Apply a job's arguments. A lake or a schema that is given replaces whichever of the two was configured."""
        changes = {key: value for key, value in given.items() if value is not None}
        if changes.keys() & {"lake", "schema"}:
            changes = {"lake": None, "schema": None, **changes}
        return validated(Settings, {**self.model_dump(by_alias=True), **changes}, "Settings")

    @property
    def inputs(self) -> list[str]:
        related = [path for table in self.unit_risk.related.values() for path in table.path]
        of_units = [*self.units, *self.unit_risk.label_list, *related]
        others = [*self.awards, *self.exclusions, *self.projects, *self.amendments, *self.cases]
        return [*self.contracts, *self.sanctions, *self.corrections, *others, *of_units]

    def recordable(self) -> dict[str, Any]:
        """The settings to keep with a run. Spark's options stay out, since they can hold credentials."""
        return self.model_dump(mode="json", by_alias=True, exclude={"spark"})


def load_settings(config: PathLike | None = None, overrides: Sequence[str] = ()) -> Settings:
    """Read a YAML file, then apply `key=value` overrides."""
    values = read_yaml(config) if config else {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise ProcriskError(f'--set takes key=value, not "{override}".')
        section, dot, inner = key.strip().partition(".")
        value = text.strip() or None
        if dot:
            earlier = values.get(section)
            values[section] = {**(earlier if isinstance(earlier, dict) else {}), inner: value}
        else:
            values[section] = value
    return validated(Settings, values, "Settings")


def read_yaml(path: PathLike) -> dict[str, Any]:
    """Read a YAML mapping."""
    try:
        content = yaml.safe_load(Path(path).expanduser().read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise ProcriskError(f"{path}: cannot be read as YAML. {error}") from None
    if not isinstance(content, dict):
        raise ProcriskError(f"{path}: expected lines of the form `key: value`.")
    return content


def validated[Model: Strict](model: type[Model], values: Mapping[str, Any], origin: str) -> Model:
    """Build a model, or report all that is wrong with the values at once."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = " ".join(_describe(model, problem) for problem in error.errors())
        raise ProcriskError(f"{origin}: {problems}") from None


def _describe(model: type[Strict], problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"{key} is missing."
    if problem["type"] != "extra_forbidden":
        return f"{key} is {problem['input']!r}: {problem['msg']}."
    close = difflib.get_close_matches(key, _keys(model), n=1)
    return f'unknown setting "{key}"' + (f'; did you mean "{close[0]}"?' if close else ".")


def _keys(model: type[Strict]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        if isinstance(field.default, Strict):
            keys += [f"{name}.{inner}" for inner in _keys(type(field.default))]
        else:
            keys.append(field.alias or name)
    return keys
