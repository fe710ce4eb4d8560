"""`procrisk report`: a summary of the lake's scores, or a dossier, as one file."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from procrisk.desk import quality
from procrisk.desk.dossiers import buyer_page, supplier_page
from procrisk.desk.queue import Choice, queue_page
from procrisk.desk.snapshot import Snapshot
from procrisk.desk.units import unit_page
from procrisk.errors import ProcriskError
from procrisk.reports.files import check_new_file
from procrisk.reports.page import Report, Section
from procrisk.settings import PathLike, Settings
from procrisk.text import squeezed

DOSSIERS = {"supplier": supplier_page, "buyer": buyer_page, "unit": unit_page}
_FIRST_IN_A_SUMMARY = 25


def report(
    lake: PathLike | None = None,
    out: PathLike | None = None,
    *,
    supplier: str | None = None,
    buyer: str | None = None,
    unit: str | None = None,
    settings: Settings | None = None,
) -> Path:
    """Write a dossier for the one id that is given, or else a summary. `out` is a new .html or .pdf file."""
    asked = {kind: id for kind, id in zip(DOSSIERS, (supplier, buyer, unit), strict=True) if id is not None}
    if len(asked) > 1:
        raise ProcriskError("A dossier is for one supplier, buyer or unit.")
    file = Path(out or next((file_name(*each) for each in asked.items()), "summary.html")).expanduser()
    check_new_file(file, [".html", ".pdf"])
    snapshot = Snapshot((settings or Settings()).overridden(lake=lake))
    page = next((dossier(snapshot, *each) for each in asked.items()), None) or _dated(
        snapshot, _summary(snapshot), "buyer"
    )
    file.write_bytes(as_pdf(page) if file.suffix.lower() == ".pdf" else page.html().encode())
    return file


def dossier(snapshot: Snapshot, kind: str, id: str) -> Report:
    return _dated(snapshot, DOSSIERS[kind](snapshot, id), kind)


def file_name(kind: str, id: str) -> str:
    return f"{kind}-{squeezed(id)[:60]}.pdf"


def as_pdf(page: Report) -> bytes:
    try:
        from weasyprint import HTML, URLFetcher
    except OSError:
        raise ProcriskError("A PDF needs Pango: apt install libpangoft2-1.0-0, or brew install pango.") from None
    return bytes(HTML(string=page.html(), url_fetcher=URLFetcher(allowed_protocols=["data"])).write_pdf())


def _summary(snapshot: Snapshot) -> Report:
    if not snapshot.runs:
        raise ProcriskError(f"{snapshot.lake} holds no tables. Fill it with `procrisk run` or `procrisk demo`.")
    queue = queue_page(snapshot, Choice(budget=_FIRST_IN_A_SUMMARY))
    sections = [*queue.sections, *quality.model_sections(snapshot), *quality.data_sections(snapshot)]
    return Report("Summary of the latest scores", queue.remarks, sections, quality.totals(snapshot))


def _dated(snapshot: Snapshot, page: Report, kind: str) -> Report:
    """A file outlives the scores in it."""
    run = snapshot.value(f"SELECT max(run_id) FROM {kind}_scores")
    text = f"Made on {datetime.now(UTC):%Y-%m-%d}" + (f", from the scores of the run {run}." if run else ".")
    return replace(page, sections=[*page.sections, Section("origin", "About this file", text)])
