"""Asks the daemon that has a state open. It leaves its address there."""

import json
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlencode

from monitor.config.settings import Settings
from monitor.errors import UserError
from monitor.queries.question import Answer, Question
from monitor.server.tls import trusting_only

ADDRESS_FILE = "address"
_PATIENCE_SECONDS = 600


def ask_daemon(settings: Settings, question: Question) -> Answer:
    """Raises UserError if it refuses, or does not answer."""
    path = f"/api/{question.route}?{urlencode(question.model_dump(exclude_none=True))}"
    headers = {"Authorization": f"Bearer {settings.token.read()}"} if settings.token else {}
    try:
        connection = _connection(*json.loads((settings.state / ADDRESS_FILE).read_text()))
        connection.request("POST" if question.is_order else "GET", path, headers=headers)
        response = connection.getresponse()
        answer: Answer = json.load(response)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"{settings.state} is in use, but its daemon did not answer: {error}. Run this where the daemon runs."
        ) from None
    if response.status != 200:
        raise UserError(answer["error"])
    return answer


def _connection(host: str, port: int, certificate: str | None = None) -> HTTPConnection:
    if certificate:
        return HTTPSConnection(host, port, timeout=_PATIENCE_SECONDS, context=trusting_only(certificate))
    return HTTPConnection(host, port, timeout=_PATIENCE_SECONDS)
