"""Keeps out the requests that another site's page makes the operator's browser send.

Such a page cannot read the answers, but it could keep the daemon busy, or learn from how long they take.
"""

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# Following the link is a request from the daemon's own page.
_REFUSAL = HTMLResponse(
    '<!doctype html><title>detector-monitor</title><p>Another site sent you here. <a href="">Open this view</a></p>',
    403,
    {"Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'", "Cache-Control": "no-store"},
)
# What a link in a dashboard or an alert may ask for without that step.
_FIGURES = {b"", b"window", b"detector", b"group", b"scope", b"segment", b"format"}


def refusing_other_sites(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        # No page can set or drop the Sec-Fetch headers. Another port of the same host is `same-site`.
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_refused = is_foreign and not _is_click_for_figures(scope, headers)
        await (_REFUSAL if is_refused else app)(scope, receive, send)

    return guarded


def _is_click_for_figures(scope: Scope, headers: Headers) -> bool:
    is_click = (headers.get("sec-fetch-dest"), headers.get("sec-fetch-user")) == ("document", "?1")
    asked = {pair.partition(b"=")[0] for pair in scope["query_string"].split(b"&")}
    return is_click and scope["path"] in ("/", "/metrics") and asked <= _FIGURES
