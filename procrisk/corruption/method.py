"""What the default method and the paper's have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from pyspark.sql import DataFrame

from procrisk.corruption.dataset import Dataset, LabelCounts
from procrisk.corruption.outputs import Outputs
from procrisk.corruption.variables import VARIABLES, paper_variables
from procrisk.ensembles.fitting import known_somewhere
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables.features import CONTRACT_FEATURES
from procrisk.lake.tables.schema import Table


class Method(ABC):
    """A method scores units: sets of contracts that share the columns in `unit`, and so one score."""

    unit: tuple[str, ...]

    def __init__(self, job: Job, outputs: Outputs, data: Dataset) -> None:
        self.job = job
        self.outputs = outputs
        self.data = data
        self.money: str | None = data.facts["currency"]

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

    def stored(self, table: Table, compute: Callable[[], DataFrame]) -> DataFrame:
        """A feature table, written first unless the lake has it for these very contracts."""
        lake, table = self.job.lake, self.outputs.own(table)
        origin = {"mode": self.outputs.mode, "options": self.outputs.options, "ingest": self.data.facts["run_id"]}
        if not origin.items() <= lake.facts(table).items():
            lake.replace(table, compute(), **origin)
        return lake.read(table, "features")

    def stored_variables(self, contracts: DataFrame) -> tuple[DataFrame, list[str]]:
        """The paper's variables, and the names of those that the input supports. The rest go into a note."""
        rows = self.stored(CONTRACT_FEATURES, lambda: paper_variables(contracts))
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
        if model.facts["options"] != self.outputs.options:
            self.refuse_model(f"was trained with{model.facts['options']}")

    def refuse_model(self, problem: str) -> None:
        raise ProcriskError(f"The registered model {problem}. Run `procrisk train{self.outputs.options}`.")

    def model_facts(self) -> dict[str, object]:
        return {"money": self.money, "options": self.outputs.options, "seed": self.job.settings.seed}
