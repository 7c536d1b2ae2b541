"""Posted records, kept on disk from before the answer until the ledger has them."""

import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from monitor.sources.batch import Batch, Positions, Raw, new_origin
from monitor.sources.disk import lack_of_room
from monitor.sources.json_records import as_text, count_lines, split_lines
from monitor.times import DAY

_BATCH_BYTES = 32 * 2**20
_KEYS_KEPT_FOR = 7 * DAY
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 8388608;
-- Some builds overwrite what is deleted, which would write each post twice.
PRAGMA secure_delete = FAST;
CREATE TABLE IF NOT EXISTS posts (
    number INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, received INTEGER, mark TEXT, lines BLOB
);
CREATE TABLE IF NOT EXISTS keys (
    source TEXT, key TEXT, digest TEXT, received INTEGER, PRIMARY KEY (source, key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys_by_age ON keys (received);
CREATE TABLE IF NOT EXISTS identity AS SELECT hex(randomblob(8)) AS name;
"""


@dataclass(frozen=True)
class Post:
    """One request, for one source."""

    source: str
    received: int
    # JSON Lines.
    lines: bytes
    mark: str = field(default_factory=lambda: uuid.uuid4().hex)
    # Set if `mark` is the sender's Idempotency-Key: a hash of the body.
    digest: str | None = None


def as_raw(posts: Sequence[Post], numbers: Sequence[int]) -> Raw:
    """The posts' records as one batch, with each post's number in `part`."""
    texts, damaged = as_text(split_lines(b"".join(post.lines for post in posts)))
    sizes = np.array([count_lines(post.lines) for post in posts])
    owner = np.repeat(np.arange(len(posts)), sizes)
    records = {
        "position": np.arange(len(texts)) - (np.cumsum(sizes) - sizes)[owner] + 1,
        "part": np.array(numbers, np.int64)[owner],
        "received": np.array([post.received for post in posts])[owner],
        "mark": pa.array([post.mark for post in posts]).take(owner),
        "text": texts,
    }
    return Raw(pa.table(records), posts[0].source, new_origin(), damaged=damaged)


class Inbox:
    """Safe to use from several threads. Every call may block on the disk, and raise sqlite3.Error or OSError."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        # Why posts are refused: a write found no room, here or in the ledger. The daemon clears it.
        self.refusal: BaseException | None = None
        self.name: str = self._db.execute("SELECT name FROM identity").fetchone()[0]

    def add(self, posts: Sequence[Post]) -> list[bool]:
        """Stores them with one sync. A repeat is dropped; False marks a key that came with another body."""
        if refusal := self.refusal:
            raise OSError(str(refusal))
        try:
            return self._insert(posts)
        except sqlite3.OperationalError as error:
            if lack_of_room(error):
                self.refusal = error
            raise

    def _insert(self, posts: Sequence[Post]) -> list[bool]:
        consistent = []
        with self._lock, self._db:
            for post in posts:
                earlier = None
                if post.digest:
                    key = (post.source, post.mark)
                    earlier = self._db.execute("SELECT digest FROM keys WHERE source = ? AND key = ?", key).fetchone()
                    self._db.execute(
                        "INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?)", (*key, post.digest, post.received)
                    )
                if not earlier:
                    values = (post.source, post.received, post.mark, post.lines)
                    self._db.execute("INSERT INTO posts VALUES (NULL, ?, ?, ?, ?)", values)
                consistent.append(not earlier or earlier[0] == post.digest)
        return consistent

    def after(self, source: str, number: int) -> tuple[dict[int, Post], bool]:
        """The next posts by their numbers, and whether more are waiting."""
        posts: dict[int, Post] = {}
        size = 0
        query = "SELECT number, received, lines, mark FROM posts WHERE source = ? AND number > ? ORDER BY number"
        with self._lock:
            for number, *post in self._db.execute(query, (source, number)):  # noqa: B020
                if size > _BATCH_BYTES:
                    return posts, True
                posts[number] = Post(source, *post)
                size += len(posts[number].lines)
        return posts, False

    def discard(self, source: str, through: int, now: int) -> None:
        with self._lock, self._db:
            self._db.execute("DELETE FROM posts WHERE source = ? AND number <= ?", (source, through))
            self._db.execute("DELETE FROM keys WHERE received < ?", (now - _KEYS_KEPT_FOR,))

    def waiting_bytes(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT total(length(lines)) FROM posts").fetchone()[0])

    def close(self) -> None:
        with self._lock:
            self._db.close()


class InboxReader:
    """Posts leave the inbox once the ledger has them. After a crash a few may come again, and count once."""

    def __init__(self, inbox: Inbox, source: str, now: Callable[[], int]) -> None:
        self._inbox = inbox
        self._source = source
        self._now = now

    def read(self, positions: Positions) -> Iterator[Batch]:
        # Numbers mean nothing in another inbox, as when only the ledger was restored from a backup.
        number, more = positions.get("posts", 0) if positions.get("inbox") == self._inbox.name else 0, True
        while more:
            began = self._now()
            posts, more = self._inbox.after(self._source, number)
            if not posts:
                yield Batch(complete_at=began)
                return
            number = max(posts)
            reached = {"inbox": self._inbox.name, "posts": number}
            yield Batch(as_raw([*posts.values()], [*posts]), reached, None if more else began, has_more=more)

    def stored(self, positions: Positions) -> None:
        if positions.get("posts"):
            self._inbox.discard(self._source, positions["posts"], self._now())

    def reset(self) -> None:
        """The inbox belongs to the daemon."""
