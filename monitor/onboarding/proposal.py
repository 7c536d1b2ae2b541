"""Proposes a settings file for two feeds, and tries it on them."""

import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from monitor import times
from monitor.config import yaml_text
from monitor.config.load import from_text
from monitor.config.settings import Feed, Settings
from monitor.engine.replay import Report, report_of
from monitor.errors import UserError, printable
from monitor.events import Verdict
from monitor.ledger.database import Database
from monitor.onboarding.check import SAMPLE, Checked, DecodedSample, decoded_sample, diagnose, has_both_sides, sampled
from monitor.onboarding.choice import Choice, Fields
from monitor.onboarding.fields import confirmation_fields, decision_fields
from monitor.onboarding.keys import Key, find_key
from monitor.onboarding.profile import Column, Profile, profile
from monitor.queries.diagnosis import delays
from monitor.sources.files import matching
from monitor.times import format_duration

_GUESS = "CHECK: "


@dataclass(frozen=True)
class Proposal:
    text: str
    guesses: int
    checked: Checked
    report: Report | None
    # Why a first result would mislead.
    obstacles: list[str]
    # The command and the options that give its figures.
    command: str
    options: str


def propose(places: list[str], extras: list[str], brokers: str | None, threshold: float | None, path: Path) -> Proposal:
    """For the decisions' and the confirmations' file or topic. Raises UserError if they cannot be joined."""
    kafka = brokers and (_option(brokers) if brokers.startswith("{") else {"brokers": brokers.split(",")})
    given = [
        {"kafka": place} if kafka and not matching(Path(place)) else {"file": _relative(place, path.parent)}
        for place in places
    ]
    for source, extra in zip(given, extras * 2, strict=False):
        source |= _option(extra)
    decisions, confirmations = _profiles(given, kafka, path)
    key, rival = find_key(decisions, confirmations)
    ours, score = decision_fields(decisions, key, threshold is not None)
    theirs, options = confirmation_fields(confirmations, key, timeless="time" in ours and ours["time"].value is None)
    timeless = "time" in theirs and theirs["time"].value is None
    # These three come from a first reading. Until then they must drop nothing.
    join = {"by": _by(key, rival), "horizon": Choice("0s", ""), "unconfirmed": Choice("negative", "")}
    settings: dict[str, Any] = {
        "join": join,
        "population": Choice("decisions", ""),
        "decisions": [_source(given[0], decisions, ours)],
        "confirmations": [_source(given[1] | options, confirmations, theirs)],
    }
    if score:
        names = next(
            (c.values for c in decisions.columns if "detector" in ours and c.path == ours["detector"].value), None
        )
        settings["thresholds"] = _thresholds(score, list(names or ["default"]), threshold)
    if kafka:
        settings["kafka"] = kafka

    sources = {kind: settings[kind][0] for kind in ("decisions", "confirmations")}
    blanks = {name: choice for source in sources.values() for name, choice in _blanks(source).items()}
    draft = _loaded(settings | {kind: [_filled_in(source)] for kind, source in sources.items()}, path)
    samples: dict[str, DecodedSample] = {}

    def sample_of(feed: Feed) -> DecodedSample:
        """What the first reading settles has no bearing on decoding, so both take the same samples."""
        if feed.name not in samples:
            samples[feed.name] = decoded_sample(draft, feed, SAMPLE)
        return samples[feed.name]

    with sampled(draft, sample_of) as (ledger, _):
        join["horizon"] = _horizon(ledger.database, timeless)
        join["unconfirmed"] = _unconfirmed(ledger.database, key.by)
        settings["population"] = _population(ledger.database, "alert" in blanks)
    text = "".join(_lines(settings))
    final = from_text(text, path)
    obstacles = [f"{choice.reason}." for choice in blanks.values()]
    obstacles += [f"The two sides spell the {key.by} differently."] * key.prefixed
    if rival and not rival.shared:
        obstacles.append(
            f"If {rival.decisions.path} names the same items on both sides, map it to `id` and join by that."
        )
    with sampled(final, sample_of) as (ledger, checked):
        diagnose(ledger, final, checked)
        # Where only one side goes on, every figure and alarm would be wrong.
        is_countable = has_both_sides(ledger, final) and checked.complete and not obstacles
        report = report_of(ledger, final, times.now() if timeless else None) if is_countable else None
    command = ("run", "") if kafka else ("report", " --as-of now" * timeless)
    return Proposal(text, text.count(f"# {_GUESS}"), checked, report, obstacles, *command)


def _blanks(source: dict[str, Any]) -> Fields:
    return {name: value for name, value in source["fields"].items() if isinstance(value, Choice) and value.blank}


def _filled_in(source: dict[str, Any]) -> dict[str, Any]:
    """The delays and the fit of the two sides can be judged without knowing which records say yes."""
    return source | {"fields": source["fields"] | {name: {"value": True} for name in _blanks(source)}}


def _loaded(settings: dict[str, Any], path: Path) -> Settings:
    return from_text("".join(_lines(settings)), path)


def _option(text: str) -> dict[str, Any]:
    with suppress(yaml.YAMLError):
        if isinstance(parsed := yaml_text.parse(text), dict):
            return parsed
    raise UserError("Write an option's settings as YAML in braces, such as '{sheet: Alerts}'.")


def _relative(file: str, folder: Path) -> str:
    relative = os.path.relpath(file, folder)
    return str(Path(file).absolute()) if relative.startswith("../..") else relative


def _profiles(given: list[dict[str, Any]], kafka: Any, path: Path) -> list[Profile]:
    bare = {"join": {"by": "id", "horizon": "0s", "unconfirmed": "negative"}, "population": "decisions"}
    settings = _loaded(bare | {"decisions": given[:1], "confirmations": given[1:], "kafka": kafka or {}}, path)
    return [profile(feed.source, feed.kind, settings.kafka) for feed in settings.feeds]


def _source(given: dict[str, Any], profile: Profile, fields: dict[str, Choice]) -> dict[str, Any]:
    found = {"preset": Choice(profile.preset, "the records have its shape")} if profile.preset else {}
    if profile.array:
        found["explode"] = Choice(profile.array, "the records are in this array")
    if profile.lacks_zone and "timezone" not in given:
        found["timezone"] = Choice("UTC", "its times have no zone; if they are local, name it, as Europe/Berlin", True)
    return given | found | {"fields": fields | given.get("fields", {})}


def _by(key: Key, rival: Key | None) -> Choice:
    named = "the item that was judged" if key.by == "id" else "a place and a time, not one item"
    reason = f"a confirmation names {named}"
    if rival and not rival.shared:
        reason += f"; but beyond the first decisions they may share {rival.decisions.path}, as the id"
    elif rival:
        reason += f"; they also share {rival.decisions.path} and {rival.confirmations.path}, as the {rival.by}"
    elif key.accidental:
        reason += "; but both sides may just number their rows"
    return Choice(key.by, reason, guessed=bool(rival) or key.accidental)


def _thresholds(score: Column, detectors: list[str], threshold: float | None) -> Choice:
    if threshold is not None:
        return Choice(dict.fromkeys(detectors, threshold), "a score of this or more is an alert")
    numbers = [value.replace(",", ".") for value in score.values]
    if not all(re.fullmatch(r"0?\.\d+|[01](\.0*)?|\d(\.\d+)?[eE]-\d+", n) for n in numbers if n[0] in "-.0123456789"):
        raise UserError(f"The decisions have a score ({score.path}) but no alert. Give the cut-off with --threshold.")
    return Choice(dict.fromkeys(detectors, 0.5), "the middle of the scale; write the one that is in use", guessed=True)


def _horizon(database: Database, timeless: bool) -> Choice:
    if timeless:
        return Choice("0s", "labels without times take no time")
    found = delays(database)
    if not found.total:
        return Choice("1d", "how long a confirmation may take; the data does not show it", guessed=True)
    reason = f"99% of {found.total:,} confirmations came within {format_duration(max(found.p99, 0))}"
    return Choice(format_duration(found.horizon), f"{reason}; slower ones may be still to come", guessed=True)


def _unconfirmed(database: Database, by: str) -> Choice:
    if by == "id" and database.rows("FROM confirmations WHERE verdict = ? LIMIT 1", Verdict.FALSE.value):
        return Choice("unknown", "there are false verdicts too, so no verdict means not reviewed", guessed=True)
    return Choice("negative", "every incident gets reported, so no news means no incident", guessed=True)


def _population(database: Database, is_open: bool) -> Choice:
    if is_open:
        return Choice("decisions", "if every record is an alert, write `alerts`", guessed=True)
    if database.rows("FROM decisions WHERE NOT alert LIMIT 1"):
        return Choice("decisions", "there are alerts and non-alerts")
    return Choice("alerts", "every record is an alert")


def _lines(section: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in section.items():
        if isinstance(value, Choice):
            comment = printable(f"{_GUESS * value.guessed}{value.reason[:1].upper()}{value.reason[1:]}.")
            yield from (f"{indent}# {line}\n" for line in textwrap.wrap(comment, 110 - len(indent)))
            yield f"{indent}{name}: {yaml_text.inline(value.value)}\n"
        elif isinstance(value, dict) and name in ("join", "fields") and len(indent) <= 4:
            yield f"{indent}{name}:\n"
            yield from _lines(value, indent + "  ")
        elif name in ("decisions", "confirmations"):
            yield f"{indent}{name}:\n"
            first, *others = _lines(value[0], indent + "    ")
            yield from (f"{indent}  - {first.lstrip()}", *others)
        else:
            yield f"{indent}{name}: {yaml_text.inline(value)}\n"
