"""The endpoint of an `http:` source."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monitor.config.settings import Feed
from monitor.server.access import Access
from monitor.server.bodies import Bodies, Content, try_again
from monitor.server.receiver import Overloaded, Receipt, Receiver
from monitor.sources.inbox import Post


@dataclass(frozen=True)
class Ingest:
    # One path may carry both decisions and confirmations.
    feeds: list[Feed]
    bodies: Bodies
    receiver: Receiver
    access: Access
    now: Callable[[], int]

    async def post(self, request: Request) -> Response:
        self.access.check_sender(request, self.feeds)
        with self.bodies.of(request) as body:
            sent = await body.sent()
            self.access.check_signatures(request, self.feeds, sent)
            receipt = await self._store(await body.content(sent), request.headers.get("idempotency-key"))
        if receipt.conflict:
            raise HTTPException(409, "this Idempotency-Key was used for another body")
        answer = {"accepted": receipt.accepted, "rejected": receipt.rejected, "rejects": receipt.rejects}
        lenient = any(feed.source.always_accept for feed in self.feeds)
        return JSONResponse(answer, 400 if receipt.rejected and not receipt.accepted and not lenient else 200)

    async def _store(self, content: Content, key: str | None) -> Receipt:
        identity = {"mark": key, "digest": content.digest} if key else {}
        posts = [Post(feed.name, self.now(), content.lines, **identity) for feed in self.feeds]
        try:
            return await asyncio.wrap_future(self.receiver.submit(posts))
        except Overloaded:
            raise try_again("the daemon cannot keep up, or cannot write") from None
