"""Seeded scored events, and questions put straight to a ledger that holds them."""

import json
from contextlib import closing, contextmanager
from random import Random

from monitor.queries.question import View
from monitor.times import SECOND
from tests.support.feeding import Feeder
from tests.support.inputs import BY_ID, DAY, T0, monitor

SPLIT, END = T0 + 14 * DAY, T0 + 20 * DAY
CLOCK = END + DAY


@contextmanager
def viewing(folder, settings, decisions, confirmations, clock=CLOCK):
    feeder = Feeder(folder, settings)
    with closing(feeder.ledger):
        feeder.add("decisions", decisions)
        if confirmations:
            feeder.add("confirmations", confirmations)
        feeder.ledger.count()
        yield View(feeder.ledger, feeder.settings, clock * SECOND, feeder.settings.edge(clock * SECOND))


def joined(by="id", population="decisions", **join):
    return {"join": BY_ID["join"] | {"by": by} | join, "population": population}


def scored(seed, size=900, detectors=(("default", 2.0),), start=T0, end=END):
    """Events that suit both joins: each item has an entity, and a time to itself. A detector has a name and a skill."""
    random = Random(seed)
    decisions, confirmations = [], []
    for time in random.sample(range(start, end, 60), size):
        item, incident = {"id": f"i{time}", "entity": random.choice("abc")}, random.random() < 0.2
        for name, skill in detectors:
            score = round(random.gauss(skill * incident, 1), 2)
            decisions.append(item | {"time": time, "detector": name, "score": score, "alert": score >= 0.5})
        if incident:
            confirmations.append(item | {"time": time + 30, "start": time, "incident": True})
    return decisions, confirmations


def answer_of(*arguments):
    outcome = monitor(*arguments, "--format", "json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)
