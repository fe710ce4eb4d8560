"""`procrisk serve`: the routes, and the server."""

import io
import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from flask import Flask, redirect, render_template, request, send_file
from jinja2 import ChoiceLoader, PackageLoader
from waitress.server import create_server
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from procrisk.desk import awards, cells, dossiers, printing, profiles, quality, queue, units, verdicts
from procrisk.desk.guard import PASSWORD_VARIABLE, check_exposure, guard
from procrisk.desk.snapshot import Snapshot, Watcher
from procrisk.errors import ProcriskError
from procrisk.projects.variables import VARIABLES, titled
from procrisk.reports.files import table_file
from procrisk.reports.page import TEMPLATES, Report, Section
from procrisk.reports.wording import NOT_EVIDENCE
from procrisk.settings import PathLike, Settings, validated

log = logging.getLogger(__name__)
_LONGEST_REQUEST = 200_000
_SUBJECTS: dict[str, Callable[[Snapshot, str], Report]] = {
    **printing.DOSSIERS,
    "contract": dossiers.contract_page,
    "award": awards.award_page,
}
_JUDGED = {"supplier": dossiers.supplier_row, "contract": dossiers.contract_row}


def serve(
    lake: PathLike | None = None,
    port: int = 8050,
    *,
    host: str = "127.0.0.1",
    allow_host: Sequence[str] = (),
    settings: Settings | None = None,
) -> None:
    """Serve the desk until interrupted. Port 0 takes any free one."""
    password = os.environ.get(PASSWORD_VARIABLE)
    check_exposure(host, allow_host, password)
    if not 0 <= port < 2**16:
        raise ProcriskError("--port must be from 0 to 65535.")
    log.info("Reading the lake ...")
    watcher = Watcher((settings or Settings()).overridden(lake=lake), _warm)
    try:
        app = create_app(lambda: watcher.snapshot, [host, *allow_host], password)
        try:
            server: Any = create_server(app, host=host, port=port, ident="", max_request_body_size=_LONGEST_REQUEST)
        except (OSError, ValueError) as error:
            raise ProcriskError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port.") from None
        log.info(
            "The desk is at http://%s:%s/ until you press Ctrl-C.",
            f"[{host}]" if ":" in host else host,
            getattr(server, "effective_port", port),
        )
        server.run()
    finally:
        watcher.stop()


def create_app(current: Callable[[], Snapshot], names: Sequence[str] = (), password: str | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.jinja_env.loader = ChoiceLoader([PackageLoader("procrisk.desk"), TEMPLATES])
    app.jinja_env.globals.update(caution=NOT_EVIDENCE, has_links=True, token=guard(app, names, password))
    writing = threading.Lock()

    def page(report: Report, template: str = "desk", **more: object) -> str:
        is_empty = any(section.name == "empty" for section in report.sections)
        return render_template(f"{'desk' if is_empty else template}.html", report=report, **more)

    @app.get("/")
    def review_queue() -> str:
        snapshot, choice = current(), _choice()
        years = [
            (row["year"],) * 2 for row in snapshot.rows("SELECT DISTINCT year FROM contract_scores ORDER BY year DESC")
        ]
        flags = snapshot.rows(
            "SELECT DISTINCT code, title FROM flag_summary WHERE missing_fields IS NULL ORDER BY code"
        )
        named = [(row["code"], f"{row['code']} {row['title']}") for row in flags]
        return page(queue.queue_page(snapshot, choice), "queue", choice=choice, years=years, flags=named)

    @app.get("/queue.<any(csv, xlsx):suffix>")
    def export(suffix: str) -> Response:
        snapshot = current()
        if not (rows := queue.exported(snapshot, _choice())):
            raise ProcriskError("Nothing fits these filters.")
        remarks = [NOT_EVIDENCE, queue.money_note(snapshot), *queue.score_remarks(snapshot)]
        return _download(
            table_file(f".{suffix}", list(rows[0]), [list(row.values()) for row in rows], remarks), f"queue.{suffix}"
        )

    @app.get(f"/<any({', '.join(_SUBJECTS)}):kind>")
    def subject(kind: str) -> str:
        report = _SUBJECTS[kind](current(), _asked("id"))
        return page(
            report,
            "subject",
            kind=kind,
            has_pdf=kind in printing.DOSSIERS,
            verdicts=verdicts if kind in _JUDGED else None,
        )

    @app.get(f"/<any({', '.join(printing.DOSSIERS)}):kind>.pdf")
    def pdf(kind: str) -> Response:
        return _download(
            printing.as_pdf(printing.dossier(current(), kind, _asked("id"))), printing.file_name(kind, _asked("id"))
        )

    @app.post(f"/<any({', '.join(_JUDGED)}):kind>")
    def judge(kind: str) -> Response:
        snapshot, form = current(), request.form
        row = _JUDGED[kind](snapshot, _asked("id"))
        note, auditor = (form.get(name, "").replace("\r\n", "\n").strip() for name in ("note", "auditor"))
        with writing:
            verdicts.record(
                snapshot.lake, kind, row[f"{kind}_id"], row["supplier_id"], form.get("verdict", ""), note, auditor
            )
        return redirect(f"{cells.link(kind, row[f'{kind}_id']).href}#verdicts", 303)

    @app.get("/awards")
    def award_list() -> str:
        return page(awards.awards_page(current(), _asked("search").strip()), "awards")

    @app.get("/units")
    def unit_list() -> str:
        snapshot = current()
        agencies = [row["agency"] for row in snapshot.rows("SELECT agency FROM unit_agencies ORDER BY agency")]
        return page(units.units_page(snapshot, _asked("agency"), _asked("ids")), "units", agencies=agencies)

    @app.get("/projects")
    def projects() -> tuple[str, int]:
        fields = {name: titled(name) for name in VARIABLES}
        try:
            return page(profiles.projects_page(current(), list(map(_asked, VARIABLES))), "projects", fields=fields), 200
        except ProcriskError as error:
            return page(Report("Funded projects", [str(error)]), "projects", fields=fields), 400

    @app.get("/<any(cases, model, data):name>")
    def overview(name: str) -> str:
        return page(
            {"cases": profiles.cases_page, "model": quality.model_page, "data": quality.data_page}[name](current())
        )

    def problem(title: str, cause: str) -> str:
        note = request.form.get("note")
        return page(Report(title, [cause], [Section("note", "Your note, which is not saved", note)] if note else []))

    @app.errorhandler(ProcriskError)
    def refused(error: ProcriskError) -> tuple[str, int]:
        is_absent = isinstance(error, cells.NotFoundError)
        return problem("Not found" if is_absent else "That cannot be done", str(error)), 404 if is_absent else 400

    @app.errorhandler(403)
    @app.errorhandler(404)
    def failed(error: HTTPException) -> tuple[str, int]:
        return problem(error.name, str(error.description)), error.code or 500

    return app


def _asked(name: str) -> str:
    return request.args.get(name, "")


def _choice() -> queue.Choice:
    return validated(
        queue.Choice, {name: value for name in queue.Choice.model_fields if (value := _asked(name))}, "The filters"
    )


def _download(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _warm(snapshot: Snapshot) -> None:
    """Load the models and fonts now, so that no auditor waits for them."""
    lowest = "SELECT {0}_id FROM {0}_scores ORDER BY risk_score LIMIT 1"
    for kind in ("supplier", "award"):
        with suppress(ProcriskError):
            _SUBJECTS[kind](snapshot, snapshot.value(lowest.format(kind)) or "")
    with suppress(ProcriskError):
        profiles.projects_page(snapshot, ["1"] * len(VARIABLES))
