"""Proposes each source's field mapping, with the reason for each choice."""

from typing import Any, NamedTuple

from monitor.config.preset import preset
from monitor.errors import UserError
from monitor.onboarding.keys import Key
from monitor.onboarding.profile import WORDS, Column, Profile, words_of

_MEANINGS = {word.replace("_", ""): meaning for meaning, words in WORDS["values"].items() for word in words}
_UNITS = {"ms": "ms", "millis": "ms", "min": "m", "mins": "m", "minutes": "m", "hours": "h", "days": "d"}


class Choice(NamedTuple):
    value: Any
    reason: str
    # The data does not settle it, so the user must.
    guessed: bool = False


Fields = dict[str, Choice]


def _examples(column: Column) -> str:
    return ", ".join(value[:40] for value, _ in column.values.most_common(3))


def _meaning(value: str) -> str | None:
    return _MEANINGS.get("".join(filter(str.isalnum, value.lower())))


def _yes_or_no(columns: list[Column], profile: Profile, role: str) -> Choice | None:
    """A column whose values are true and false, or words for them."""
    few = [column for column in columns if len(column.values) <= 12 and not column.fractional]
    worded = [column for column in few if sum(map(bool, map(_meaning, column.values))) * 2 >= len(column.values)]
    column = profile.named(role, [column for column in few if column.boolean or column in worded])
    sure = column is not None
    column = column or profile.named(role, few) or next(iter(worded), None)
    if column is None and len(columns) == 1 and columns[0].boolean:
        column = columns[0]
    if column is None:
        return None
    if column.boolean and set(words_of(column.path)) & set(WORDS["opposites"]):
        truthy = [value for value in column.values if value.lower() in ("true", "t", "yes", "y", "1")]
        inverse = {value: value not in truthy for value in column.values}
        return Choice({"path": column.path, "map": inverse}, "its name says the opposite", guessed=True)
    if column.boolean:
        return Choice(column.path, f"it holds {_examples(column).lower()}", guessed=not sure)
    meanings = {value: _meaning(value) for value in column.values}
    translation = {value: m == "true" if m in ("true", "false") else m for value, m in meanings.items() if m}
    unknown = [value for value, meaning in meanings.items() if not meaning]
    reason = f"add what these mean, or they are rejected: {', '.join(unknown)}" if unknown else "by the usual meanings"
    return Choice({"path": column.path, "map": translation}, reason, guessed=True)


def _given_by_preset(profile: Profile) -> dict[str, Any]:
    given: dict[str, Any] = preset(profile.preset).under({}).get("fields", {}) if profile.preset else {}
    return given


def _finish(fields: Fields, profile: Profile, key: Key, column: Column) -> Fields:
    """Adds the key, and leaves to a preset what it knows."""
    given = _given_by_preset(profile)
    fields = {name: choice for name, choice in fields.items() if name not in given}
    shared = f"{key.shared:,} of the confirmations' {len(key.confirmations.values):,} values are on both sides"
    reason = shared if key.shared else "only the names of the columns suggest it"
    for name, need in preset(profile.preset).requires.items() if profile.preset else ():
        if name == "incident" or (name not in fields and name != key.by and need.by in (None, key.by)):
            fields[name] = Choice(need.example, need.why, guessed=True)
    return {key.by: Choice(column.path, reason, guessed=key.coverage < 0.5), **fields}


def decision_fields(profile: Profile, key: Key) -> tuple[Fields, Column | None]:
    """The fields, and the column of scores if the alerts must come from it."""
    rest = [column for column in profile.others if column is not key.decisions]
    fields: Fields = {}
    if time := profile.named("time", profile.times) or next(iter(profile.times), None):
        fields["time"] = Choice(time.path, f"it holds times, such as {next(iter(time.values))}", len(profile.times) > 1)
    elif profile.source.kafka:
        fields["time"] = Choice("$timestamp", "no field holds times, so Kafka's stands in")
    elif key.by == "id":
        fields["time"] = Choice(None, "no column holds times, so there are no windows and nothing is pending")
    else:
        raise UserError(f"{profile.source.name}: no column holds times (found: {profile.paths}).")
    if "alert" in _given_by_preset(profile):
        return _finish(fields, profile, key, key.decisions), None

    if key.by == "entity" and (end := profile.named("end", [each for each in profile.times if each is not time])):
        fields["end"] = Choice(end.path, "when the alert stopped")
    score = profile.named("score", [column for column in rest if column.numeric and not column.boolean])
    detector = profile.named("detector", [c for c in rest if c is not score and not (c.boolean or c.fractional)])
    if detector and detector.rank("alert") is not None and _yes_or_no([detector], profile, "alert"):
        detector = None
    if detector:
        fields["detector"] = Choice(detector.path, f"each is counted apart: {_examples(detector)}")
    if score:
        fields["score"] = Choice(score.path, "it holds numbers")
    alert = _yes_or_no([column for column in rest if column not in (score, detector)], profile, "alert")
    if alert or not score:
        fields["alert"] = alert or Choice({"value": True}, "no column says yes or no, so each record is an alert", True)
    if any(column.path.lower() == "weight" for column in rest):
        fields["weight"] = Choice(
            "weight", "the items that a sampled record stands for; if it is not, write null", True
        )
    return _finish(fields, profile, key, key.decisions), None if alert else score


def confirmation_fields(profile: Profile, key: Key, timeless: bool) -> tuple[Fields, dict[str, Choice]]:
    """The fields, and the source's other settings."""
    rest = [column for column in profile.others if column is not key.confirmations]
    stamps = sorted(profile.times, key=lambda column: column.typical_time or 0)
    fields: Fields = {}
    options: dict[str, Choice] = {}
    if key.by == "entity":
        if not stamps:
            raise UserError(f"{profile.source.name}: no column holds times (found: {profile.paths}).")
        start = profile.named("start", stamps) or stamps[0]
        end = profile.named("end", [column for column in stamps if column is not start])
        known = profile.named("known", [column for column in stamps if column not in (start, end)])
        fields["start"] = Choice(start.path, "when the incident began")
        if end:
            fields["end"] = Choice(end.path, "when it ended")
        elif duration := profile.named("duration", rest):
            fields["duration"] = Choice(duration.path, "how long it lasted")
            unit = next((_UNITS[word] for word in words_of(duration.path) if word in _UNITS), None)
            options["duration_unit"] = Choice(unit or "s", "for a bare number", not unit and duration.numeric)
        if known:
            fields["time"] = Choice(known.path, "when this version became known")
        if own := profile.named("id", [column for column in rest if len(column.values) >= column.filled / 5]):
            fields["id"] = Choice(own.path, "rows with the same one are versions of one incident")
    elif stamps and not timeless:
        known = profile.named("known", stamps) or stamps[-1]
        fields["time"] = Choice(known.path, "when the verdict became known", guessed=len(stamps) > 1)
    elif profile.source.file:
        fields["time"] = Choice(None, "without times, every label counts as in time")
    taken = {choice.value for choice in fields.values()}
    incident = _yes_or_no([column for column in rest if column.path not in taken], profile, "incident")
    fields["incident"] = incident or Choice({"value": True}, "no column holds a verdict, so each is an incident", True)
    if given := _given_by_preset(profile):
        fields, options = (
            {name: choice for name, choice in fields.items() if name == "incident" and name not in given},
            {},
        )
    return _finish(fields, profile, key, key.confirmations), options
