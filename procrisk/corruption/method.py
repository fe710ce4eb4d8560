"""What the default method and the paper's have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset, LabelCounts
from procrisk.corruption.flagging import Flags
from procrisk.corruption.outputs import Outputs
from procrisk.corruption.variables import VARIABLES, paper_variables
from procrisk.ensembles.fitting import known_somewhere
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.evaluation.drift import Shift
from procrisk.lake.freshness import Checksums, changed_years, checksum, over_windows
from procrisk.lake.job import Job
from procrisk.lake.tables.features import CONTRACT_FEATURES
from procrisk.lake.tables.schema import Table
from procrisk.version import VERSION


class UnfitModelError(ProcriskError):
    """A stored model cannot score the lake's contracts."""


class Method(ABC):
    """A method scores units: sets of contracts that share the columns in `unit`, and so one score."""

    unit: tuple[str, ...]

    def __init__(self, job: Job, outputs: Outputs, data: Dataset) -> None:
        self.job = job
        self.outputs = outputs
        self.data = data
        self.money: str | None = data.facts["currency"]
        self.flags: Flags | None = None

    @abstractmethod
    def prepare_features(self) -> None:
        """Bring the feature tables up to date with the contracts."""

    @abstractmethod
    def train(self, counts: LabelCounts) -> tuple[Ensemble, DataFrame]:
        """A new model, and what `score` would give with it."""

    @abstractmethod
    def score(self, model: Ensemble) -> DataFrame:
        """The units, with `year`, their number of `contracts`, `risk_score`, `probability`, `fold` and `split`."""

    def reasons(self, model: Ensemble, units: DataFrame, suppliers: DataFrame) -> DataFrame | None:
        """`reasons` and `contributions` by `supplier_id` and `year`, if the method gives any."""
        return None

    def drift(self, model: Ensemble) -> list[Shift]:
        """How the latest year differs from the one that the model was trained on, if the method keeps track."""
        return []

    def stored(
        self,
        table: Table,
        compute: Callable[[set[int]], DataFrame],
        window_years: int = 1,
        also: Checksums | None = None,
    ) -> DataFrame:
        """A feature table, whose years are computed first unless the lake has them for these very contracts."""
        lake, table = self.job.lake, self.outputs.own(table)
        origin = {"mode": self.outputs.mode, "options": self.outputs.options}
        now = over_windows(self.data.years, window_years, VERSION)
        now = {year: checksum(own, (also or {}).get(year)) for year, own in now.items()}
        before = self.job.state.get(table.name) if origin.items() <= lake.facts(table).items() else None
        if years := changed_years(before or {}, now):
            lake.replace_years(table, compute(years), years if before else None, **origin)
        self.job.state[table.name] = now
        return lake.read(table, "features")

    def stored_variables(self, contracts: DataFrame) -> tuple[DataFrame, list[str]]:
        """The paper's variables, and the names of those that the input supports. The rest go into a note."""
        rows = self.stored(
            CONTRACT_FEATURES, lambda years: paper_variables(contracts.where(F.col("year").isin(*years)))
        )
        usable = known_somewhere(rows, VARIABLES)
        if unavailable := [name for name in VARIABLES if name not in usable]:
            self.job.notes.append(
                f"{len(unavailable)} of the {len(VARIABLES)} variables are unavailable in this input, "
                f"so they are null and not used: {', '.join(unavailable)}."
            )
        return rows, usable

    def check_fits(self, model: Ensemble, rows: DataFrame) -> None:
        """Refuse a stored model that would misread these rows."""
        usable = known_somewhere(rows, [feature.name for feature in model.features])
        if lacking := [feature.name for feature in model.features if feature.name not in usable]:
            self.refuse_model(f"uses features that these contracts lack: {', '.join(lacking)}")
        if model.facts["money"] not in (None, self.money):
            self.refuse_model(f"learned from amounts in {model.facts['money']}, and these are in {self.money}")
        if model.facts["simulated"] and not self.data.facts["simulated"]:
            self.refuse_model("learned from simulated contracts")
        if model.facts["options"] != self.outputs.options:
            self.refuse_model(f"was trained with{model.facts['options']}")

    def refuse_model(self, problem: str) -> None:
        raise UnfitModelError(f"The registered model {problem}. Run `procrisk train{self.outputs.options}`.")

    def model_facts(self) -> dict[str, object]:
        return {
            "money": self.money,
            "options": self.outputs.options,
            "seed": self.job.settings.seed,
            "simulated": self.data.facts["simulated"],
        }
