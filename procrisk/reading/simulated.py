"""Simulated files carry it in their names, so that every output made from them can say so."""

from pathlib import Path

from procrisk.errors import ProcriskError

SIMULATED_PREFIX = "simulated-"


def is_simulated(file: str) -> bool:
    return Path(file).name.startswith(SIMULATED_PREFIX)


def clear_for_simulation(*folders: Path) -> None:
    """Remove an earlier simulation, whose files would mix with the new ones. Anything else stops the job."""
    earlier = [file for folder in folders if folder.is_dir() for file in folder.iterdir()]
    if other := next((file for file in earlier if not is_simulated(file.name)), None):
        raise ProcriskError(
            f"{other} is not simulated, and would be read with the simulated files. Choose another --to."
        )
    for file in earlier:
        file.unlink()
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
