"""`procrisk explain`: the reasons for any one score. On a local lake this needs no JVM."""

from pathlib import Path

from procrisk.awards.explain import explain_award
from procrisk.corruption.explain import explain_party_or_contract
from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import Reasons
from procrisk.explanation.source import Source
from procrisk.reports.files import check_new_file
from procrisk.settings import PathLike, Settings
from procrisk.units.explain import explain_unit


def explain(
    id: str,
    lake: PathLike | None = None,
    out: PathLike | None = None,
    *,
    unit: bool = False,
    settings: Settings | None = None,
) -> Reasons:
    """Explain the score of a supplier, contract, buyer, award or unit. `out` is a new PNG file, for its waterfall.

    `unit` asks for a unit's score where the id is also another's, as a buyer's is.
    """
    settings = (settings or Settings()).overridden(lake=lake)
    if file := Path(out).expanduser() if out else None:
        check_new_file(file, [".png"])
    kinds = [explain_unit] if unit else [explain_party_or_contract, explain_award, explain_unit]
    if not (found := next(filter(None, (kind(id, Source(settings)) for kind in kinds)), None)):
        raise ProcriskError(
            f'No supplier, contract, buyer, award or unit has the id "{id}" and a score. To find one by name: '
            "procrisk sql --lake DIR "
            "\"SELECT supplier_id, supplier_name FROM supplier_scores WHERE supplier_name ILIKE '%name%'\""
        )
    if file:
        file.write_bytes(found.waterfall())
    return found
