"""Which registered model scores the lake, and what a new one must show to take its place."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame

from procrisk.corruption.cases import BASELINES, UNSEEN
from procrisk.corruption.method import Method, UnfitModelError
from procrisk.corruption.outputs import PRODUCTION
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import CHALLENGER, CHAMPION, Registered, Registry
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import Figure
from procrisk.evaluation.validation import objections_to
from procrisk.tracking import model_in_use

NO_CHAMPION = "There is no champion"
_PREDECESSOR, _VERDICT = "replaced_champion", "validation"


class Chosen(NamedTuple):
    """A registered model, and the units that it scores."""

    model: Ensemble
    registered: Registered
    units: DataFrame


def objections(figures: Sequence[Figure]) -> list[str]:
    """Why a model fails validation, by its AUC on suppliers that neither it nor the champion has seen."""
    unseen = [figure for figure in figures if (figure.split, figure.level) == (UNSEEN, "supplier")]
    return objections_to(unseen, BASELINES)


def reigning(method: Method, registry: Registry) -> Chosen | None:
    """The champion that a new model must match. One that cannot score these contracts is no rival."""
    found = registry.load(method.outputs.model_name, CHAMPION) if method.outputs.mode == PRODUCTION else None
    try:
        return found and Chosen(*found, method.score(found[0]))
    except UnfitModelError:
        return None


def give_aliases(
    method: Method, registry: Registry, new: Registered, figures: Sequence[Figure], champion: Chosen | None
) -> None:
    """A job's last step, since MLflow is not undone with the tables."""
    if method.outputs.mode != PRODUCTION:
        registry.set_alias(new, method.outputs.model_alias)
        return
    reasons = "; ".join(objections(figures))
    registry.tag(new, _VERDICT, f"failed: {reasons}" if reasons else "passed")
    registry.set_alias(new, CHALLENGER)
    if not reasons:
        if champion:
            registry.tag(new, _PREDECESSOR, champion.registered.version)
        registry.set_alias(new, CHAMPION)
        return
    if not champion and registry.find(new.name, CHAMPION):
        registry.delete_alias(new.name, CHAMPION)
    outcome = (
        f"Version {champion.registered.version} stays the champion."
        if champion
        else f"{NO_CHAMPION}, so it scores, but its ranking may be no better than a sort by size."
    )
    method.job.notes.append(f"Model version {new.version} failed validation: {reasons}. {outcome}")


def in_use(method: Method, registry: Registry) -> tuple[Ensemble, Registered]:
    outputs = method.outputs
    if found := model_in_use(method.job, registry, outputs.model_name, outputs.model_alias):
        return found
    raise ProcriskError(f"No model is registered as {outputs.model_name}. Run `procrisk train{outputs.options}`.")


def predecessor(name: str, registry: Registry, version: int | None) -> tuple[Ensemble, Registered]:
    """The given version, or else the one that the champion replaced."""
    present = registry.find(name, CHAMPION)
    wanted = str(version) if version is not None else present and present.tags.get(_PREDECESSOR)
    if not wanted:
        raise ProcriskError(f"{name} has no earlier champion to go back to. Name a version with --to.")
    if not (found := registry.load(name, wanted)):
        raise ProcriskError(f"{name} has no version {wanted}.")
    return found
