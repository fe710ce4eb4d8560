"""Where production, the paper preset and a backtest each keep their tables and their model."""

from dataclasses import dataclass, replace

from procrisk.ensembles.registry import CHAMPION
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables import features, flags, inputs, records, reviews, scores, tables_in
from procrisk.lake.tables.schema import Table
from procrisk.settings import Settings

PRODUCTION, PAPER, BACKTEST = "production", "paper", "backtest"


@dataclass(frozen=True)
class Outputs:
    mode: str
    prefix: str
    model_name: str
    model_alias: str
    # What a command needs added to stay in this mode.
    options: str

    def own(self, table: Table) -> Table:
        return replace(table, name=self.prefix + table.name)


def mode_of(settings: Settings) -> str:
    if settings.as_of and settings.preset == PAPER:
        raise ProcriskError("A backtest (--as-of) is for the default model. The paper preset has a split of its own.")
    if settings.rank_by == "flags" and (settings.as_of or settings.preset == PAPER):
        raise ProcriskError("The paper preset and backtests train a model. Leave out rank_by=flags.")
    if settings.use_verdicts and (settings.as_of or settings.preset == PAPER):
        raise ProcriskError("Verdicts are labels for production only. Leave out use_verdicts.")
    if settings.variables and settings.preset != PAPER:
        raise ProcriskError("The setting variables chooses among the paper's variables. Add --preset paper.")
    if settings.recent_years and (settings.as_of or settings.preset == PAPER):
        raise ProcriskError("recent_years is for production scores. The paper preset and backtests score every year.")
    return PAPER if settings.preset == PAPER else BACKTEST if settings.as_of else PRODUCTION


def model_name(settings: Settings, mode: str) -> str:
    return settings.mlflow.registered_model + ("" if mode == PRODUCTION else f"_{mode}")


def outputs_of(job: Job) -> Outputs:
    """The paper preset and a backtest take the plain table names only in a lake that production has never used.

    Looking at every table also refuses, before any work, a lake whose tables are someone else's.
    """
    settings, mode = job.settings, mode_of(job.settings)
    own = tables_in(inputs, flags, features, scores, reviews, records)
    has_production = PRODUCTION in {job.lake.facts(table).get("mode") for table in own}
    if mode == PRODUCTION:
        return Outputs(mode, "", model_name(settings, mode), CHAMPION, "")
    options = " --preset paper" if mode == PAPER else f" --as-of {settings.as_of}"
    return Outputs(mode, f"{mode}_" if has_production else "", model_name(settings, mode), mode, options)
