"""What a reader must know before trusting the figures, and what to do about it."""

from collections.abc import Iterator

from monitor.decode.reasons import ADVICE, Reject
from monitor.engine.snapshot import Snapshot
from monitor.errors import printable
from monitor.export.phrases import counted, moment
from monitor.stats.tally import FLEET
from monitor.times import DAY, format_duration, format_time


def reject_notes(totals: dict[tuple[str, str], int], rejects: list[Reject]) -> Iterator[str]:
    examples = {(reject.source, reject.reason): reject for reject in reversed(rejects)}
    for key, count in totals.items():
        why = f", such as {examples[key]}" if key in examples else f" as {key[1]}. {ADVICE[key[1]]}"
        yield printable(f"Rejected {counted(count, 'record')} of {key[0]}{why}")


def count_notes(snapshot: Snapshot, window: str, as_of: int) -> Iterator[str]:
    settings, extent = snapshot.settings, snapshot.extent
    horizon = format_duration(settings.join.horizon)
    figures = snapshot.windows[window].figures
    fleet, pending = figures[FLEET], snapshot.pending[FLEET].decisions
    if extent.decisions and pending > extent.decisions / 2:
        later = format_time(as_of + settings.join.horizon + settings.step)
        yield (
            f"{pending:,} of {extent.decisions:,} decisions are pending: they are younger than the horizon "
            f"({horizon}), so their confirmations may still come. If the confirmations are complete, "
            f"report with `--as-of {later}`. If they come sooner than {horizon}, shorten `join.horizon`."
        )
    if extent.first_decision is None:
        yield f"No {'alert' if settings.population == 'alerts' else 'decision'} is dated up to {moment(as_of)}."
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
    detectors = [row for subject, row in figures.items() if subject.scope == "detector" and subject.segment is None]
    if len(detectors) == 1 and detectors[0].incidents != fleet.incidents:
        yield (
            "`combined` counts every incident, also one that met no decision, and dates it at its `start` or else at "
            "its confirmation. That is why its incidents differ from the detector's."
        )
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
    if fleet.incidents and fleet.recall is None:
        yield (
            "Recall is undefined, because alerts or non-alerts have no labels. If every incident gets reported, "
            "say so with `unconfirmed: {alerts: unknown, others: negative}`."
        )
