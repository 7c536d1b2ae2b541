import json

from monitor.engine import views
from monitor.queries.outcomes import Outcomes
from monitor.times import SECOND
from tests.support.feeding import Feeder
from tests.support.inputs import DAY, T0


def view_of(folder, settings, clock=T0 + 2 * DAY, **events):
    feeder = Feeder(folder, settings)
    for kind, some in events.items():
        feeder.add(kind, some)
    return views.of_files(feeder.ledger, feeder.settings, clock * SECOND)


def names_of(snapshot, subject):
    names = {} if subject.scope == "combined" else {subject.scope: subject.name}
    return names if subject.segment is None else names | {"segment": json.dumps(snapshot.segment(subject))}


def every_page(view, after=None, **fields):
    answer = Outcomes(**fields, after=after).answer(view)
    return answer["events"] + (every_page(view, answer["next"], **fields) if answer["next"] else [])
