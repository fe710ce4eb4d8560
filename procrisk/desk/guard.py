"""Who may read the desk and write to it. It shows suspicions about real firms."""

import ipaddress
import re
import secrets
from collections.abc import Sequence

from flask import Flask, Response, abort, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from procrisk.errors import ProcriskError

PASSWORD_VARIABLE = "PROCRISK_PASSWORD"
_SHORTEST_PASSWORD = 12
_OWN_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def check_exposure(host: str, names: Sequence[str], password: str | None) -> None:
    """Other names mean a proxy, and so other people, even on loopback."""
    if (names or not _is_loopback(host)) and len(password or "") < _SHORTEST_PASSWORD:
        raise ProcriskError(
            f"Others could reach this address. Put a password of {_SHORTEST_PASSWORD} characters or more in the "
            f"environment variable {PASSWORD_VARIABLE}."
        )
    if host in ("0.0.0.0", "::", "*", "") and not names:
        raise ProcriskError("Add --allow-host with the name that people will type.")


def guard(app: Flask, names: Sequence[str], password: str | None) -> str:
    """Returns the token that the app's own forms must carry."""
    token, allowed = secrets.token_urlsafe(), set(map(_without_port, (*_OWN_NAMES, *names)))

    @app.before_request
    def admit() -> None:
        # A page elsewhere could point a name of its own at this machine, and then read the answers.
        if _without_port(request.headers.get("Host", "")) not in allowed:
            abort(Response("This server does not answer to that name.", 400, mimetype="text/plain"))
        given = request.authorization
        if password and not (given and _equal(given.password or "", password)):
            raise Unauthorized(www_authenticate=WWWAuthenticate("basic", {"realm": "procrisk"}))
        is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if request.method == "POST" and (is_foreign or not _equal(request.form.get("token", ""), token)):
            abort(403, "This form is of another site, or of before a restart. Open its page again.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return token


def _without_port(host: str) -> str:
    return re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", host).lower().strip("[]")


def _equal(one: str, other: str) -> bool:
    return secrets.compare_digest(one.encode(), other.encode())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
