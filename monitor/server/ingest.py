"""The endpoint of an `http:` source."""

import asyncio
import gzip
import hashlib
import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from monitor.config.settings import Feed
from monitor.errors import UserError
from monitor.server.access import Access
from monitor.server.receiver import Overloaded, Receiver
from monitor.sources.inbox import Post
from monitor.sources.json_records import as_lines

MAX_BODY_BYTES = 32 * 2**20
# Below this, parsing is quicker than handing it to a thread.
_SMALL_BODY_BYTES = 2**14


@dataclass(frozen=True)
class Ingest:
    # One path may carry both decisions and confirmations.
    feeds: list[Feed]
    receiver: Receiver
    access: Access
    now: Callable[[], int]

    async def post(self, request: Request) -> Response:
        self.access.check_sender(request, self.feeds)
        sent = await _read(request)
        self.access.check_signatures(request, self.feeds, sent)
        body = _unpacked(sent, request.headers.get("content-encoding", "identity"))
        try:
            lines = as_lines(body) if len(body) < _SMALL_BODY_BYTES else await run_in_threadpool(as_lines, body)
        except UserError as error:
            raise HTTPException(400, str(error)) from None
        identity = {}
        if key := request.headers.get("idempotency-key"):
            identity = {"mark": key, "digest": hashlib.sha256(body).hexdigest()}
        posts = [Post(feed.name, self.now(), lines, **identity) for feed in self.feeds]
        try:
            receipt = await asyncio.wrap_future(self.receiver.submit(posts))
        except Overloaded:
            # Alertmanager retries a 503, but not a 429.
            raise HTTPException(503, "nothing was stored; try again", {"Retry-After": "5"}) from None
        if receipt.conflict:
            raise HTTPException(409, "this Idempotency-Key was used for another body")
        answer = {"accepted": receipt.accepted, "rejected": receipt.rejected, "rejects": receipt.rejects}
        lenient = any(feed.source.always_accept for feed in self.feeds)
        return JSONResponse(answer, 400 if receipt.rejected and not receipt.accepted and not lenient else 200)


def _within_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"a request can be {MAX_BODY_BYTES >> 20} MiB at most; send it in parts")


async def _read(request: Request) -> bytes:
    _within_limit(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            _within_limit(len(body))
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(body)


def _unpacked(body: bytes, encoding: str) -> bytes:
    if encoding.lower() == "identity":
        return body
    if encoding.lower() != "gzip":
        raise HTTPException(415, "the only Content-Encoding is gzip")
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "the body is not valid gzip") from None
    _within_limit(len(unpacked))
    return unpacked
