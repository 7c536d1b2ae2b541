"""Files, named on the command line, that are read with the mapping of a configured source."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from monitor.config.settings import Feed, Settings
from monitor.errors import UserError
from monitor.events import FIELDS

# By the kind of their records: `FILE` or `SOURCE=FILE`.
Files = Mapping[str, Sequence[str]]


def stand_ins(settings: Settings, files: Files) -> list[tuple[Feed, Feed]]:
    """Each file as a feed, after the feed whose mapping it takes. Raises UserError if that is unclear."""
    pairs = []
    for kind, given in files.items():
        feeds = {feed.name: feed for feed in settings.feeds if feed.kind == kind}
        for text in given:
            name, _, path = text.partition("=")
            if name not in feeds or not path:
                if len(feeds) != 1:
                    choices = f"Write SOURCE={text}, with one of: {', '.join(feeds)}" if feeds else "Add one"
                    raise UserError(f"The settings have {len(feeds)} sources of {kind}. {choices}.")
                name, path = next(iter(feeds)), text
            source = feeds[name].source.read_from(Path(path))
            pairs.append((feeds[name], feeds[name]._replace(name=source.name, source=source)))
    return pairs


def with_stand_ins(settings: Settings, files: Files) -> Settings:
    """The settings with those files in place of their sources."""
    pairs = stand_ins(settings, files)
    sources: dict[str, object] = {
        kind: [
            each.source
            for feed in settings.feeds
            if feed.kind == kind
            for each in [file for replaced, file in pairs if replaced.name == feed.name] or [feed]
        ]
        for kind in FIELDS
    }
    return settings.model_copy(update=sources)
