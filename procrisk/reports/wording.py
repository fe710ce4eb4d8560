"""Sentences that every output shares."""

from collections.abc import Sequence

from procrisk.text import printable

NOT_EVIDENCE = "A score is a priority for review. It is never evidence of wrongdoing."
SIMULATED = "These data are SIMULATED. No firm in them exists, and the figures say nothing about real contracts."
_NOTES_SHOWN = 8


def rounded_score(value: float) -> float:
    """Never up to 1, which would read as certainty."""
    return round(min(value, 0.999) if value < 1 else value, 3)


def score_text(value: float) -> str:
    return f"{rounded_score(value):.3f}"


def noted(notes: Sequence[str]) -> str:
    # The latest notes concern the whole run, and the earliest single files.
    hidden = len(notes) - _NOTES_SHOWN
    more = [f"{hidden} more notes are in the table runs."] if hidden > 0 else []
    return "\n".join(f"Note: {printable(note)}" for note in (*notes[-_NOTES_SHOWN:], *more))
