"""Reads the bodies of posts, within a limit for each and a limit for all that are in memory at once."""

import asyncio
import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from monitor.errors import UserError
from monitor.sources.json_records import as_lines, count_lines

MAX_BODY_BYTES = 32 * 2**20
MAX_RECORDS = 1_000_000
MAX_OPEN_POSTS = 512
MAX_HELD_BYTES = 256 * 2**20
PATIENCE_SECONDS = 120
# Below this, parsing is quicker than handing it to a thread.
_SMALL_BODY_BYTES = 2**14


def try_again(why: str) -> HTTPException:
    # Alertmanager retries a 503, but not a 408 or a 429.
    return HTTPException(503, f"{why}, so nothing was stored; try again", {"Retry-After": "5"})


class Content(NamedTuple):
    # JSON Lines.
    lines: bytes
    # Of the unpacked body.
    digest: str


class Bodies:
    """What all posts share. For the server's event loop only."""

    def __init__(self) -> None:
        self.held: dict[Body, int] = {}
        # Unpacking and parsing take many times a body's size, and two at once would be no quicker.
        self.parsing = asyncio.Lock()

    @contextmanager
    def of(self, request: Request) -> Iterator["Body"]:
        """The body counts as held until the block ends. Raises HTTPException."""
        if len(self.held) >= MAX_OPEN_POSTS:
            raise try_again("too many posts are open")
        body = Body(request, self)
        self.held[body] = 0
        try:
            yield body
        finally:
            del self.held[body]


class Body:
    """Its methods raise HTTPException."""

    def __init__(self, request: Request, others: Bodies) -> None:
        self._request = request
        self._all = others

    async def sent(self) -> bytes:
        _within_limit(int(self._request.headers.get("content-length", 0)))
        body = io.BytesIO()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                # Only what has come is held, so a sender cannot take room by announcing a length.
                async for piece in self._request.stream():
                    _within_limit(body.tell() + len(piece))
                    self._hold(len(piece))
                    body.write(piece)
        except ClientDisconnect:
            raise HTTPException(400, "the body was cut short") from None
        except TimeoutError:
            raise try_again(f"the body took over {PATIENCE_SECONDS} seconds") from None
        return body.getvalue()

    async def content(self, sent: bytes) -> Content:
        encoding = self._request.headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise HTTPException(415, "the only Content-Encoding is gzip")
        if encoding == "identity" and len(sent) < _SMALL_BODY_BYTES:
            content = _content(sent, is_packed=False)
        else:
            async with self._all.parsing:
                content = await run_in_threadpool(_content, sent, encoding == "gzip")
        self._hold(len(content.lines))
        return content

    def _hold(self, size: int) -> None:
        if sum(self._all.held.values()) + size > MAX_HELD_BYTES:
            raise try_again("too much is being posted at once")
        self._all.held[self] += size


def _within_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"a request can be {MAX_BODY_BYTES >> 20} MiB at most; send it in parts")


def _content(sent: bytes, is_packed: bool) -> Content:
    body = _unpacked(sent) if is_packed else sent
    try:
        lines = as_lines(body)
    except UserError as error:
        raise HTTPException(400, str(error)) from None
    if count_lines(lines) > MAX_RECORDS:
        raise HTTPException(413, f"a request can have {MAX_RECORDS:,} records at most; send it in parts")
    return Content(lines, hashlib.sha256(body).hexdigest())


def _unpacked(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "the body is not valid gzip") from None
    _within_limit(len(unpacked))
    return unpacked
