"""Sentences that every output shares."""

from collections.abc import Sequence

from procrisk.text import printable

NOT_EVIDENCE = "A score is a priority for review. It is never evidence of wrongdoing."
SIMULATED = "These data are SIMULATED. No firm in them exists, and the figures say nothing about real contracts."
_NOTES_SHOWN = 8


def noted(notes: Sequence[str]) -> str:
    # The latest notes concern the whole run, and the earliest single files.
    hidden = len(notes) - _NOTES_SHOWN
    more = [f"{hidden} more notes are in the table runs."] if hidden > 0 else []
    return "\n".join(f"Note: {printable(note)}" for note in (*notes[-_NOTES_SHOWN:], *more))
