"""Checks and stores posts. Those that arrive together share one decoding and one sync of the disk."""

import logging
import queue
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from monitor.decode.decoder import Decoder
from monitor.decode.reasons import ADVICE
from monitor.engine.daemon import Daemon
from monitor.ledger.storing import is_aged_by_span
from monitor.sources.inbox import Post, as_raw
from monitor.sources.json_records import count_lines

log = logging.getLogger(__name__)

_GROUP_BYTES = 32 * 2**20
_ROW_BYTES = 64
_WAITING_BYTES = 512 * 2**20
_REJECTS_LISTED = 100


class Overloaded(Exception):
    """Nothing was stored. The sender should try again."""


@dataclass
class Receipt:
    accepted: int = 0
    rejected: int = 0
    rejects: list[dict[str, object]] = field(default_factory=list)
    # The Idempotency-Key was used before, with another body. Nothing was stored.
    conflict: bool = False


@dataclass
class _Request:
    # One for each source that listens on the path.
    posts: list[Post]
    answer: Future[Receipt] = field(default_factory=Future)
    receipt: Receipt = field(default_factory=Receipt)

    @property
    def size(self) -> int:
        """However short a record is, it takes a row."""
        lines = self.posts[0].lines
        return max(len(lines), _ROW_BYTES * count_lines(lines))


class Receiver(threading.Thread):
    def __init__(self, daemon: Daemon) -> None:
        super().__init__(name="receive", daemon=True)
        self._daemon = daemon
        self._requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        feeds = [feed for feed in daemon.settings.feeds if feed.source.http]
        self._decoders = {feed.name: Decoder(daemon.workspace, daemon.settings, feed) for feed in feeds}
        # Whether an incident joined by entity is too old depends on what the ledger holds.
        self._aged_by_time = {feed.name for feed in feeds if not is_aged_by_span(feed.kind, daemon.settings)}

    def submit(self, posts: list[Post]) -> Future[Receipt]:
        """The answer comes once the posts are on disk. It may raise Overloaded."""
        request = _Request(posts)
        self._requests.put(request)
        return request.answer

    def finish(self) -> None:
        self._requests.put(None)
        self.join()

    def run(self) -> None:
        failure = None
        while first := self._requests.get():
            group, size = [first], first.size
            while size < _GROUP_BYTES and not self._requests.empty():
                if not (request := self._requests.get()):
                    self._requests.put(None)
                    break
                group.append(request)
                size += request.size
            group = [request for request in group if request.answer.set_running_or_notify_cancel()]
            try:
                self._receive(group)
            except Exception as error:
                if str(error) != failure:
                    log.error("Posts cannot be stored: %s", failure := str(error))
                for request in group:
                    request.answer.set_exception(Overloaded())
            else:
                failure = None
                for request in group:
                    request.answer.set_result(request.receipt)

    def _receive(self, group: list[_Request]) -> None:
        if self._daemon.inbox.waiting_bytes() > _WAITING_BYTES:
            raise Overloaded("the inbox is full, because posts come faster than they are counted")
        owned = [(request.receipt, post) for request in group for post in request.posts]
        for source, decoder in self._decoders.items():
            if own := [(receipt, post) for receipt, post in owned if post.source == source and post.lines]:
                _check(decoder, own, self._daemon.status.cutoff * (source in self._aged_by_time))
        for (receipt, _), consistent in zip(owned, self._daemon.inbox.add([post for _, post in owned]), strict=True):
            receipt.conflict |= not consistent


def _check(decoder: Decoder, own: list[tuple[Receipt, Post]], cutoff: int) -> None:
    """Decodes the posts as the engine will, to tell each sender what will become of its records."""
    decoded = decoder.decode(as_raw([post for _, post in own], range(len(own))), own[-1][1].received)
    is_old = pc.less(decoded.events["time"], cutoff)
    old = decoded.events.select(["position", "part"]).filter(is_old)
    old = old.append_column("problem", pa.repeat("too_old:time", len(old)))
    rejects = pa.concat_tables([decoded.rejects, old], promote_options="default")
    for tally in decoded.events["part"].filter(pc.invert(is_old)).value_counts().to_pylist():
        own[tally["values"]][0].accepted += tally["counts"]
    for tally in rejects["part"].value_counts().to_pylist():
        own[tally["values"]][0].rejected += tally["counts"]
    rejects = rejects.sort_by("position")[: _REJECTS_LISTED * len(own)].drop_columns("record")
    for reject in rejects.to_pylist():
        receipt = own[reject["part"]][0]
        reason, _, name = reject["problem"].partition(":")
        if len(receipt.rejects) < _REJECTS_LISTED:
            details = {"field": name or None, "value": reject["value"], "advice": ADVICE[reason]}
            receipt.rejects.append({"record": reject["position"], "reason": reason, **details})
