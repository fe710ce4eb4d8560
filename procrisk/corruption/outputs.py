"""Where each preset keeps its tables and its model."""

from dataclasses import dataclass, replace

from procrisk.lake.job import Job
from procrisk.lake.tables import BUYER_SCORES, CONTRACT_FEATURES, CONTRACT_SCORES, SUPPLIER_SCORES, TABLES, Table

_PER_PRESET = (CONTRACT_FEATURES, CONTRACT_SCORES, SUPPLIER_SCORES, BUYER_SCORES)


@dataclass(frozen=True)
class Outputs:
    features: Table
    contract_scores: Table
    supplier_scores: Table
    buyer_scores: Table
    model_name: str
    model_alias: str


def outputs_of(job: Job) -> Outputs:
    """The paper preset takes the plain table names only in a lake where the default has never used them.

    Looking at every table also refuses, before any work, a lake whose tables are someone else's.
    """
    presets = {job.lake.facts(table).get("preset") for table in TABLES}
    model = job.settings.mlflow.registered_model
    if job.settings.preset == "default":
        return Outputs(*_PER_PRESET, model, "champion")
    prefix = "paper_" if "default" in presets else ""
    features, contracts, suppliers, buyers = (replace(table, name=prefix + table.name) for table in _PER_PRESET)
    for table in (features, contracts, suppliers, buyers):
        job.lake.facts(table)
    return Outputs(features, contracts, suppliers, buyers, f"{model}_paper", "paper")
