"""What a reader must know before trusting the figures, and what to do about it."""

from collections.abc import Iterator

from monitor.config.expectations import entry_for
from monitor.decode.reasons import ADVICE, Reject
from monitor.engine.replay import ALL
from monitor.engine.snapshot import Snapshot
from monitor.errors import printable
from monitor.export.phrases import counted, moment
from monitor.stats.tally import FLEET
from monitor.times import DAY, HOUR, format_duration, format_time, now

_MOST_GAPS = 5


def reject_notes(totals: dict[tuple[str, str], int], rejects: list[Reject]) -> Iterator[str]:
    examples = {(reject.source, reject.reason): reject for reject in reversed(rejects)}
    for key, count in totals.items():
        why = f", such as {examples[key]}" if key in examples else f" as {key[1]}. {ADVICE[key[1]]}"
        yield printable(f"Rejected {counted(count, 'record')} of {key[0]}{why}")


def count_notes(snapshot: Snapshot, window: str, shows_combined: bool = True) -> Iterator[str]:
    settings, extent = snapshot.settings, snapshot.extent
    horizon = format_duration(settings.join.horizon)
    figures = snapshot.windows[window].figures
    fleet, pending = figures[FLEET], snapshot.pending[FLEET].decisions
    if extent.decisions and pending > extent.decisions / 2:
        later = format_time(snapshot.clock + settings.join.horizon + settings.step)
        yield (
            f"{pending:,} of {extent.decisions:,} decisions are pending: they are younger than the horizon "
            f"({horizon}), so their confirmations may still come. If the confirmations are complete, "
            f"report with `--as-of {later}`. If they come sooner than {horizon}, shorten `join.horizon`."
        )
    yield from _age_notes(snapshot)
    if extent.first_decision is None:
        noun = "alert" if settings.population == "alerts" else "decision"
        yield f"No {noun} is dated up to {moment(snapshot.clock)}."
    elif extent.first_incident is None:
        yield "No confirmation says that there was an incident. Check that the confirmations are complete."
    elif (
        fleet.incidents
        and not fleet.tp
        and not fleet.detected
        and not (settings.population == "decisions" and fleet.fn)
    ):
        yield f"No incident matches any decision. Check that both sides spell the {settings.join.by} alike."
    if extent.first_incident and extent.first_decision and extent.first_incident < extent.first_decision - DAY:
        yield (
            f"Incidents begin on {moment(extent.first_incident)}, but decisions only on "
            f"{moment(extent.first_decision)}. The earlier ones count as missed; `--window` can leave them out."
        )
    detectors = [figures[subject] for subject in snapshot.windows[window].detectors]
    if shows_combined and len(detectors) == 1 and detectors[0].incidents != fleet.incidents:
        yield (
            "`combined` counts every incident, also one that met no decision, and dates it at its `start` or else at "
            "its confirmation. That is why its incidents differ from the detector's."
        )
    yield from _gap_notes(snapshot)
    yield from _naming_notes(snapshot)
    if extent.late:
        yield (
            f"{counted(extent.late, 'confirmation')} came after the horizon ({horizon}), and changed no decision. "
            "If they should count, lengthen `join.horizon`."
        )
    if extent.conflicts:
        yield f"{counted(extent.conflicts, 'confirmation')} lost to a different one of the same id and time."
    if settings.population == "alerts" and not (settings.volume or settings.slots):
        setting = "volume" if settings.join.by == "id" else "slots"
        yield f"With alerts only, the base rate is shown as incidents a day. Set `{setting}` to get prevalence."
    if any(row.incidents is None for subject, row in figures.items() if subject.segment is None):
        yield "A detector has no recall until `covers` says which incidents it answers for."
    if extent.doubtful:
        yield (
            f"{counted(extent.doubtful, 'incident')} met no decision, and came within a horizon of the first one. "
            "Their decisions may be older than the data, so they are no misses, and a window with many has no recall. "
            "Give confirmations a `start`, or backfill the decisions before."
        )
    elif fleet.incidents and fleet.recall is None:
        yield (
            "Recall is undefined, because alerts or non-alerts have no labels, or only those of incidents. "
            "If every incident gets reported, "
            "say so with `unconfirmed: {alerts: unknown, others: negative}`."
        )


def _age_notes(snapshot: Snapshot) -> Iterator[str]:
    settings = snapshot.settings
    window, length = max(settings.window_lengths.items(), key=lambda pair: pair[1])
    # A report has a clock of its own, whatever the settings say.
    follows_the_wall = settings.clock == "wall" and ALL not in snapshot.windows and snapshot.clock > now() - HOUR
    if follows_the_wall and 0 < snapshot.last_decision < snapshot.edge - length:
        yield (
            f"The latest decision is from {moment(snapshot.last_decision)}, before the longest window ({window}), "
            "so the windows are empty. For old files, use `monitor report`; or set `clock: events` and a new "
            "`state`, since the stored clock never goes back."
        )


def _gap_notes(snapshot: Snapshot) -> Iterator[str]:
    if earlier := snapshot.silences.gaps[:-_MOST_GAPS]:
        yield (
            f"There are {len(earlier) + _MOST_GAPS} implausible silences, from {moment(earlier[0].start)} on. "
            f"These are the latest {_MOST_GAPS}."
        )
    for gap in snapshot.silences.gaps[-_MOST_GAPS:]:
        if gap.end:
            silence = f"was implausibly silent from {moment(gap.start)} to {moment(gap.end)}"
            effect = "If records were lost, the figures of that time are wrong. They raise no alarm."
        elif snapshot.edge <= snapshot.settings.edge(gap.start):
            silence = f"has been implausibly silent since {moment(gap.start)}"
            effect = "Nothing settles past that until it sends data or a heartbeat, or until `monitor release`."
        else:
            silence = f"has nothing after {moment(gap.start)}, though the decisions go on"
            effect = (
                "If it was cut off there, the later figures are wrong: "
                f"report with `--as-of {format_time(gap.start)}`. They raise no alarm. "
                "If it is complete, give it a long `max_silence`."
            )
        yield printable(f"{gap.source} {silence}. {effect}")
    is_silent = any(findings.is_silent for findings in snapshot.findings.values())
    if is_silent and snapshot.last_decision < snapshot.clock - HOUR:
        yield (
            f"All decisions end at {moment(snapshot.last_decision)}. If that is only where an export ends, "
            "the alarms about what is dated later mean nothing."
        )


def _naming_notes(snapshot: Snapshot) -> Iterator[str]:
    """A misspelt name would otherwise leave a detector unwatched, with no sign of it."""
    subjects = [subject for subject in snapshot.findings if subject.segment is None]
    for key, entries in (
        ("objectives", snapshot.settings.objectives),
        ("baseline.stated", snapshot.settings.baseline.stated),
    ):
        for name in entries:
            if not any(entry_for({name: True}, subject.scope, subject.name) for subject in subjects):
                yield printable(f'`{key}` names "{name}", which is no detector or group that has decisions.')
