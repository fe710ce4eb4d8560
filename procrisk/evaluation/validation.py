"""What a new model must show to become the champion."""

from collections.abc import Iterable, Mapping

from procrisk.evaluation.figures import CHANCE, Figure, gain

CHAMPION_BASELINE = "baseline_champion"
# An allowance, so that the luck of a seed does not keep an old champion for ever.
_NOISE = 0.01


def objections_to(figures: Iterable[Figure], baselines: Mapping[str, str]) -> list[str]:
    """Why the model with these figures fails. It must match these baselines, and the champion if that was measured."""
    found = {figure.metric: figure for figure in figures}
    reasons = []
    if found[gain("auc", CHANCE)].low <= 0:
        reasons.append("its lead over chance is within noise")
    for baseline, title in (*baselines.items(), (CHAMPION_BASELINE, "the champion")):
        if (lead := found.get(gain("auc", baseline))) and lead.value < -_NOISE:
            reasons.append(f'its AUC is {-lead.value:.3f} below that of "{title}"')
    return reasons
