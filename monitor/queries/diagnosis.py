"""Names the likely mistakes in the settings, from how two samples of events lie to each other."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from monitor.config import yaml_text
from monitor.config.join import Join
from monitor.ledger.database import Database
from monitor.times import DAY, FOREVER, HOUR, MINUTE, ceil, format_duration, format_time

# How two systems come to spell one name differently, and the pattern that undoes it.
_RESPELLINGS = {
    "": "",
    "a prefix": r"^[^-_:/#]*[-_:/#]",
    "letters in front": r"^\D+",
    "leading zeros": r"^0+",
    "a domain or port": r"\.[A-Za-z].*$|:\d+$",
}
_SHIFTS = [0, *(sign * halves * HOUR // 2 for halves in range(2, 29) for sign in (1, -1))]
_ROUND_HORIZONS = [
    *(minutes * MINUTE for minutes in (5, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 4, 12)),
    *(days * DAY for days in (1, 2, 3, 7, 14, 30, 60, 90, 120, 180, 365, 3650)),
]
_GAPS_SAMPLE = 2000
_NEAR = 30 * MINUTE
_WITHOUT_VERDICT = {"negative": "count as no incident", "unknown": "stay unlabelled"}


class Names(NamedTuple):
    """Of the distinct ids or entities that the confirmations name."""

    total: int
    matched: int
    merged: int
    # A decision's spelling and a confirmation's.
    example: list[str | None]


class Delays(NamedTuple):
    total: int
    negative: int
    late: int
    least: int
    median: int
    p99: int

    @property
    def horizon(self) -> int:
        """A round one that covers 99% of them."""
        return next((horizon for horizon in _ROUND_HORIZONS if horizon >= self.p99), self.p99)


class Unmatched(NamedTuple):
    """An id or entity that only confirmations have."""

    name: str
    # It is a list of known names, with this between them.
    separator: str | None
    # A known entity with a similar name.
    like: str | None


class _Gap(NamedTuple):
    """From an incident's start to the nearest alert, and from its ends to those outside it. Negative is within."""

    from_start: int
    before: int
    after: int


def _names(database: Database, lower: bool = False, remove: str = "") -> Names:
    return Names(*database.run("names", {"remove": remove}, "queries", lower=lower, removes=bool(remove))[0])


def delays(database: Database) -> Delays:
    return Delays(*database.run("delays", folder="queries")[0])


class Findings(NamedTuple):
    names: Names
    unmatched: list[Unmatched]
    # The two sides do not fit each other, so the counts are wrong.
    faults: list[str]
    # A setting that may be better chosen.
    doubts: list[str]


def findings(database: Database, join: Join, complete: bool) -> Findings:
    """`complete` says that the ledger has all of the input, so that what it lacks is really missing."""
    plain, found = _names(database), delays(database)
    unmatched = [Unmatched(*row) for row in database.run("unmatched", folder="queries")]
    faults = (
        [*_periods(database, join, complete)]
        or [*_lists(unmatched, join)]
        or [*_spelling(database, plain, join, complete)]
    )
    doubts = [*_short_horizon(found, join)]
    if join.by == "id":
        return Findings(plain, unmatched, [*faults, *_clocks_by_id(found)], doubts)
    gaps: dict[int, list[_Gap]] = defaultdict(list)
    rows = database.run("gaps", {"shifts": _SHIFTS}, folder="queries", most=_GAPS_SAMPLE)
    for shift, _, *distances in rows:
        gaps[shift].append(_Gap(*(FOREVER if distance is None else distance for distance in distances)))
    clocks = [*_clocks(gaps)] if gaps else []
    if gaps and not clocks:
        doubts += [*_near_misses(gaps, join), *_circularity(gaps[0], rows[0][1], database)]
    # An entity that a sample lacks may be in the rest, and is then no alias.
    doubts += _aliases(unmatched) if complete else ()
    return Findings(plain, unmatched, [*faults, *clocks, *_shared_ids(database)], doubts)


def _lists(unmatched: list[Unmatched], join: Join) -> Iterator[str]:
    if listed := next((each for each in unmatched if each.separator), None):
        setting = yaml_text.inline({join.by: {"path": "FIELD", "split": listed.separator}})
        yield f"A confirmation names several at once, as in {listed.name!r}. Give its source `fields: {setting}`."


def _aliases(unmatched: list[Unmatched]) -> Iterator[str]:
    if aliases := {each.name: each.like for each in unmatched if each.like and not each.separator}:
        setting = yaml_text.inline({"entity": {"path": "FIELD", "map": dict(list(aliases.items())[:10])}})
        yield f"Some entities of the confirmations resemble known ones. If they are the same: `fields: {setting}`."


def _shared_ids(database: Database) -> Iterator[str]:
    [(total, shared)] = database.run("shared_ids", folder="queries")
    if shared > total / 50:
        yield (
            f"{shared:,} of {total:,} incident ids have rows on other entities and other days, which count as one "
            "incident. Map `id` to the incident's own id, or to null."
        )


def _periods(database: Database, join: Join, complete: bool) -> Iterator[str]:
    periods = database.run("periods", folder="queries")
    if complete and all(first is not None for first, _ in periods):
        firsts, lasts = zip(*periods, strict=True)
        if max(firsts) > min(lasts) + max(join.horizon, DAY):
            spans = " and ".join(" to ".join(map(format_time, period)) for period in sorted(periods))
            yield f"The two sides cover different periods: {spans}. Export the same period, and check the time fields."


def _spelling(database: Database, plain: Names, join: Join, complete: bool) -> Iterator[str]:
    least_gain = plain.total / 20
    # Where some ids match as they are, the others may well be beyond the sample.
    if plain.total - plain.matched <= least_gain or (join.by == "id" and plain.matched and not complete):
        return
    tries = {
        (lower, difference): _names(database, lower, pattern) if lower or pattern else plain
        for difference, pattern in _RESPELLINGS.items()
        for lower in (False, True)
    }
    # Cutting a name down until it equals its neighbours is no repair.
    safe = {key: found for key, found in tries.items() if found.merged <= found.matched / 20 or not key[1]}
    (lower, difference), best = max(safe.items(), key=lambda pair: pair[1].matched)
    ours, theirs = best.example
    if best.matched - plain.matched > least_gain:
        how = " and ".join(filter(None, ["letter case" * lower, difference]))
        repair = {"path": "FIELD", "lower": lower, "remove": _RESPELLINGS[difference]}
        setting = yaml_text.inline({join.by: {key: value for key, value in repair.items() if value}})
        yield (
            f"The {join.by} differs in {how}: decisions have {ours!r}, and confirmations {theirs!r}. Without that, "
            f"{best.matched:,} of {plain.total:,} would match, not {plain.matched:,}. "
            f"Give both sources `fields: {setting}`."
        )
    elif not plain.matched and ours and complete:
        yield (
            f"No {join.by} is on both sides: decisions have {ours!r}, and confirmations {theirs!r}. "
            "Check which field is mapped, or translate the names with `map`."
        )


def _clocks_by_id(found: Delays) -> Iterator[str]:
    if found.negative > found.total / 20:
        yield (
            f"{found.negative:,} of {found.total:,} confirmations are dated before their decisions, by up to "
            f"{format_duration(-found.least)}. The clocks are apart: set the `timezone` of the source that has none."
        )
    hours, rest = divmod(found.least, HOUR)
    bunched = found.total >= 10 and rest < 10 * MINUTE and found.median - found.least < _NEAR
    if bunched and 1 <= hours <= 14:
        yield (
            f"No confirmation comes sooner than {hours}h after its decision, and half come within minutes of that. "
            f"The clocks may be {hours}h apart: check each source's `timezone`."
        )


def _short_horizon(found: Delays, join: Join) -> Iterator[str]:
    if found.late > found.total / 50:
        alerts, others = (_WITHOUT_VERDICT[side] for side in (join.unconfirmed.alerts, join.unconfirmed.others))
        fate = f"decisions {alerts}" if alerts == others else f"alerts {alerts}, and their other decisions {others}"
        effect = f"so their {fate}" if join.by == "id" else "so settled figures still change"
        yield (
            f"{found.late:,} of {found.total:,} confirmations took longer than the horizon "
            f"({format_duration(join.horizon)}), {effect}. `horizon: {format_duration(found.horizon)}` covers 99%."
        )


def _incidents(gaps: list[_Gap]) -> str:
    return f"{len(gaps):,} {'sampled ' * (len(gaps) == _GAPS_SAMPLE)}incidents"


def _clocks(gaps: dict[int, list[_Gap]]) -> Iterator[str]:
    close = {shift: sum(gap.from_start <= _NEAR / 2 for gap in gaps[shift]) for shift in _SHIFTS}
    best = max(close, key=close.__getitem__)
    chance = max(close[0], median(close.values()))
    if close[best] >= max(3, len(gaps[0]) / 4, 2 * chance + 2 * chance**0.5):
        yield (
            f"The clocks seem {format_duration(abs(best))} apart: {close[best]:,} of {_incidents(gaps[0])} have "
            f"an alert that much {'after' if best > 0 else 'before'} their start, and {close[0]:,} have one at it. "
            "Set the `timezone` of the source whose times have none."
        )


def _near_misses(gaps: dict[int, list[_Gap]], join: Join) -> Iterator[str]:
    for side, margin in (("before", join.before), ("after", join.after)):
        near = {
            shift: [
                getattr(gap, side)
                for gap in gaps[shift]
                if gap.before > join.before and gap.after > join.after and getattr(gap, side) <= margin + _NEAR
            ]
            for shift in _SHIFTS
        }
        chance = median(map(len, near.values()))
        if len(near[0]) >= max(2, len(gaps[0]) / 10, 2 * chance + 2 * chance**0.5):
            wider = f"{ceil(max(near[0]), 5 * MINUTE) // MINUTE}m"
            yield (
                f"{len(near[0]):,} of {_incidents(gaps[0])} count as missed, but have an alert just {side} them. "
                f"Set `join: {{{side}: {wider}}}` if those alerts were about them."
            )


def _circularity(gaps: list[_Gap], incidents: int, database: Database) -> Iterator[str]:
    [(alerts,)] = database.rows("SELECT count(DISTINCT (entity, time)) FROM decisions WHERE alert")
    prompt = incidents * sum(gap.from_start <= 2 * MINUTE for gap in gaps) / len(gaps)
    if incidents >= 10 and prompt >= 0.95 * max(incidents, alerts):
        yield (
            "Nearly every alert has an incident that starts with it. If alerts open incidents by themselves, "
            "precision is 100% by construction: map `incident` to a rule for which of them were real."
        )
