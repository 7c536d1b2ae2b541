"""Proposes each source's field mapping, with the reason for each choice."""

import re

from monitor.config.preset import preset, preset_fields
from monitor.errors import UserError
from monitor.onboarding.choice import Choice, Fields, by_name
from monitor.onboarding.keys import Key
from monitor.onboarding.profile import Column, Profile
from monitor.onboarding.verdicts import every_row, yes_or_no
from monitor.times import DAY

_UNITS = {"ms": "ms", "millis": "ms", "min": "m", "mins": "m", "minutes": "m", "hours": "h", "days": "d"}


def _no_times(profile: Profile) -> UserError:
    return UserError(
        f"{profile.source.name}: no column holds times that can be read (found: {profile.paths}).\n"
        """Give their format, such as --source '{time_format: "%d/%m/%Y %H:%M"}'."""
    )


def _finish(fields: Fields, profile: Profile, key: Key, column: Column) -> Fields:
    """Adds the key, and leaves to a preset what it knows."""
    steps = {"split": column is key.confirmations and key.split, "lower": key.lower}
    steps = {name: step for name, step in steps.items() if step}
    mapped = {"path": column.path, **steps} if steps else column.path
    given = preset_fields(profile.preset)
    fields = {name: choice for name, choice in fields.items() if name not in given}
    shared = f"{key.shared:,} of the confirmations' {key.total:,} values are on both sides"
    shared += ", in lower case" * key.lower + ", but only without their prefixes" * key.prefixed
    shared += "; only the first decisions were compared" * key.sampled
    reason = shared if key.shared else "only the names of the columns suggest it"
    for name, need in preset(profile.preset).requires.items() if profile.preset else ():
        if name == "incident" or (name not in fields and name != key.by and need.by in (None, key.by)):
            fields[name] = Choice(need.example, need.why, guessed=True)
    return {key.by: Choice(mapped, reason, guessed=key.coverage < 0.8 or key.prefixed), **fields}


def decision_fields(profile: Profile, key: Key, has_threshold: bool) -> tuple[Fields, Column | None]:
    """The fields, and the column of scores if the alerts must come from it."""
    rest, stamps = ([c for c in columns if c is not key.decisions] for columns in (profile.others, profile.times))
    fields: Fields = {}
    if time := profile.named("time", stamps) or next(iter(stamps), None):
        fields["time"] = Choice(time.path, f"it holds times, such as {next(iter(time.values))}", len(stamps) > 1)
        fields["time"] = _with_time_of_day(fields["time"], time, rest, profile, "time")
    elif profile.source.kafka:
        fields["time"] = Choice("$timestamp", "no field holds times, so Kafka's stands in", guessed=True)
    elif key.by == "id":
        fields["time"] = Choice(None, "no column holds times, so there are no windows", bool(profile.named("time")))
    else:
        raise _no_times(profile)
    if "alert" in preset_fields(profile.preset):
        return _finish(fields, profile, key, key.decisions), None

    if key.by == "entity" and (end := profile.named("end", [each for each in stamps if each is not time])):
        fields["end"] = by_name(end, "end", stamps, "when the alert stopped")
    numbers = [column for column in rest if column.numeric and not column.boolean]
    score = profile.named("score", [column for column in numbers if not column.says_the_opposite])
    names = [column for column in rest if column is not score and not (column.boolean or column.fractional)]
    detector = profile.named("detector", names)
    if detector and detector.rank("alert") is not None and yes_or_no([detector], profile, "alert", strictly=True):
        detector = None
    if detector:
        fields["detector"] = by_name(detector, "detector", names, f"each is counted apart: {detector.examples}")
    if score:
        fields["score"] = by_name(score, "score", numbers, "it holds numbers")
    elif has_threshold:
        score = next((column for column in numbers if column.fractional), None) or next(iter(numbers), None)
        if not score:
            raise UserError(f"--threshold needs a score, but {profile.source.name} has no numbers ({profile.paths}).")
        fields["score"] = Choice(score.path, "it holds numbers", guessed=True)
    flags = [column for column in rest if column not in (score, detector)]
    alert = None if has_threshold else yes_or_no(flags, profile, "alert", strictly=bool(score))
    if alert or not score:
        # Pages on a service, and rows with an alert's id, are alerts whatever else they say.
        may_hold_others = key.by == "id" and key.decisions.rank("alert") is None
        fields["alert"] = alert or every_row(_unused(flags, fields), profile, "alert", any_name=may_hold_others)
    elif any(column.words == ["alert"] for column in rest):
        fields["alert"] = Choice(None, "the threshold decides")
    if any(column.words == ["weight"] for column in rest):
        fields["weight"] = Choice(
            "weight", "the items that a sampled record stands for; if it is not, write null", True
        )
    return _finish(fields, profile, key, key.decisions), None if alert else score


def confirmation_fields(profile: Profile, key: Key, timeless: bool) -> tuple[Fields, Fields]:
    """The fields, and the source's other settings."""
    rest, stamps = ([c for c in columns if c is not key.confirmations] for columns in (profile.others, profile.times))
    stamps.sort(key=lambda column: column.typical_time or 0)
    fields: Fields = {}
    options: Fields = {}
    if key.by == "entity":
        fields, options = _span_fields(profile, stamps, rest)
    elif stamps and not timeless:
        start = profile.named("item", [column for column in stamps if column.is_named("item")])
        if later := [column for column in stamps if column is not start]:
            known = profile.named("known", later) or later[-1]
            fields["time"] = Choice(known.path, "when the verdict became known", guessed=len(later) > 1)
        if start:
            fields["start"] = Choice(start.path, "when the item itself happened, which dates the incident")
    elif profile.source.file:
        fields["time"] = Choice(None, "without times, every label counts as in time", bool(profile.named("time")))
    unused = _unused(rest, fields)
    fields["incident"] = yes_or_no(unused, profile, "incident") or every_row(unused, profile, "incident")
    if preset_fields(profile.preset):
        fields, options = {"incident": fields["incident"]}, {}
    return _finish(fields, profile, key, key.confirmations), options


def _unused(columns: list[Column], fields: Fields) -> list[Column]:
    taken = [choice.value for choice in fields.values()] + [column.path for column in _clock_columns(columns)]
    return [column for column in columns if column.path not in taken]


def _span_fields(profile: Profile, stamps: list[Column], rest: list[Column]) -> tuple[Fields, Fields]:
    """When an incident on an entity began and ended, and which rows are versions of one."""
    if not stamps:
        raise _no_times(profile)
    fields: Fields = {}
    options: Fields = {}
    # Whatever it is called, a time that typically lies a day after the earliest is not the start.
    early = [column for column in stamps if (column.typical_time or 0) - (stamps[0].typical_time or 0) < DAY]
    start = profile.named("start", early) or stamps[0]
    later = [column for column in stamps if column is not start]
    end = profile.named("end", later)
    known = profile.named("known", [column for column in later if column is not end])
    fields["start"] = by_name(start, "start", stamps, "when the incident began")
    fields["start"] = _with_time_of_day(fields["start"], start, rest, profile, "start")
    if end:
        fields["end"] = by_name(end, "end", later, "when it ended")
    elif isinstance(fields["start"].value, dict) and profile.named("end", _clock_columns(rest)):
        fields["end"] = _with_time_of_day(fields["start"], start, rest, profile, "end")
    elif duration := profile.named("duration", rest):
        fields["duration"] = Choice(duration.path, "how long it lasted")
        unit = next((_UNITS[word] for word in duration.words if word in _UNITS), None)
        options["duration_unit"] = Choice(unit or "s", "for a bare number", not unit and duration.numeric)
    if known:
        fields["time"] = Choice(known.path, "when this version became known", guessed=True)

    # Rows with one id merge, so a column that repeats is taken only by its very name.
    unique = [column for column in rest if len(column.values) == column.filled and not column.fractional]
    own = next((column for column in rest if column.words == ["id"]), None) or profile.named("id", unique)
    if own := own or (known and profile.named("id", [column for column in rest if column.is_named("id")])):
        fields["id"] = Choice(own.path, "rows with the same one are versions of one incident", own not in unique)
    return fields, options


def _clock_columns(columns: list[Column]) -> list[Column]:
    return [column for column in columns if all(re.fullmatch(r"\d\d?:\d\d\S*( [AP]M)?", v) for v in column.values)]


def _with_time_of_day(choice: Choice, date: Column, rest: list[Column], profile: Profile, role: str) -> Choice:
    """Sheets often have the date in one column, and the time of day in another."""
    if date.numeric or any(":" in value.removesuffix("00:00:00") for value in date.values):
        return choice
    if clock := profile.named(role, _clock_columns(rest)) or profile.named("time", _clock_columns(rest)):
        return Choice({"join": [date.path, clock.path], "with": " "}, "a date and a time of day", guessed=True)
    return Choice(choice.value, f"{choice.reason}; it has no time of day", guessed=True)
