"""One judged decision, in fields and in a sentence. It describes what the join found, and decides nothing."""

from monitor.config.join import Join
from monitor.config.settings import Settings
from monitor.queries.cells import decision_outcomes
from monitor.queries.question import View
from monitor.queries.records import decision_record, iso
from monitor.queries.tracing import Row
from monitor.queries.wording import SEARCH, at, length, margin_clause, near_miss, sentence, standing, verdict_name
from monitor.times import SECOND

_OUTCOMES = {
    "tp": "a true positive",
    "fp": "a false positive",
    "fn": "a false negative",
    "tn": "a true negative",
    "unlabelled": "unlabelled",
    "ignored": "ignored",
}


def explained_decision(view: View, row: Row) -> Row:
    settings, join = view.settings, view.settings.join
    outcome = decision_outcomes(join.unconfirmed)[row["alert"], row["finding"]]
    state = standing(view, row["time"])
    fields, found, near = _by_id(join, row) if join.by == "id" else _by_entity(join, row)
    reasons = [*found, *_silence(join, row), *near, *_score(settings, row), *_merging(join, row)]
    what = "alert" if row["alert"] else "non-alert"
    subject = f"The {what} of {row['detector']} on {row[join.by]}{at(row['time'])}"
    return {
        **decision_record(view, row),
        "outcome": "pending" if state["pending_until"] else outcome,
        "outcome_so_far": outcome,
        **state,
        "records": row["records"],
        "counts_as": row["copies"],
        **({"versions": [], "incident": None, "nearest_miss": None} | fields),
        "why": sentence(subject, _OUTCOMES[outcome], reasons, state),
    }


def _by_id(join: Join, row: Row) -> tuple[Row, list[str], list[str]]:
    deadline = row["time"] + join.horizon
    versions, found, late = [], [], []
    for version in row["versions"] or []:
        time, verdict = version["time"], verdict_name(version["verdict"])
        if version["superseded"] == time:
            status = "lost_tie"
            found.append(f"a version that says `{verdict}` lost a tie{at(time)}")
        elif time == row["held"]:
            status = "held"
            found.insert(0, f"the confirmation{at(time)} says `{verdict}`")
        elif row["held"] is not None and time < row["held"]:
            status = "superseded"
        else:
            status = "late"
            late.append(f"one that says `{verdict}` came {length(time - deadline)} too late")
        late_by = (time - deadline) / SECOND if status == "late" else None
        versions.append({"time": iso(time), "incident": verdict, "status": status, "late_seconds": late_by})
    if superseded := [f"`{version['incident']}`" for version in versions if version["status"] == "superseded"]:
        found[0] += f", which supersedes {' and '.join(dict.fromkeys(superseded))}"
    if row["held"] is None:
        found = ["no confirmation came in time" if versions else "no confirmation has its id"]
    return {"versions": versions}, found, [*late, f"`join.horizon` is {length(join.horizon)}"] if late else []


def _by_entity(join: Join, row: Row) -> tuple[Row, list[str], list[str]]:
    fields: Row = {}
    found, near = ["it matches no incident"], []
    if match := row["match"]:
        fields["incident"] = _incident(match)
        name = f"incident {match['id']}" if match["id"] else "the incident"
        found = [f"it matches {name}, which began{at(match['starts'])} and is `{row['finding']}`"]
        if match["apart"]:
            found.append(f"that {_relation(row, match)}, and {margin_clause(join, row['time'] < match['starts'])}")
    if row["alert"] and row["finding"] not in ("true", "ignore"):
        if nearest := row["nearest"]:
            alert_first = row["time"] < nearest["starts"]
            fields["nearest_miss"] = _incident(nearest) | near_miss(join, nearest, alert_first)
            name = f" ({nearest['id']})" if nearest["id"] else ""
            near = [f"the nearest real incident on {row['entity']}{name} {_relation(row, nearest)}"]
            near.append(margin_clause(join, alert_first))
        else:
            near = [f"{row['entity']} has no real incident within {length(SEARCH)}"]
    return fields, found, near


def _incident(incident: Row) -> Row:
    return {"id": incident["id"], "start": iso(incident["starts"]), "end": iso(incident["ends"])}


def _relation(row: Row, incident: Row) -> str:
    apart = length(incident["apart"])
    if row["time"] > incident["starts"]:
        return f"ended {apart} earlier"
    return f"began {apart} later" if row["ends"] == row["time"] else f"began {apart} after this one ended"


def _silence(join: Join, row: Row) -> list[str]:
    if row["finding"] == "unobservable":
        return ["it is not `observable`, so the lack of a verdict says nothing"]
    if row["finding"] != "none":
        return []
    silence = join.unconfirmed.alerts if row["alert"] else join.unconfirmed.others
    return [f"no verdict means {'no incident' if silence == 'negative' else 'no label'} (`unconfirmed: {silence}`)"]


def _score(settings: Settings, row: Row) -> list[str]:
    threshold = settings.thresholds.get(row["detector"])
    if row["score"] is None or threshold is None:
        return []
    return [f"its score is {row['score']}, and the threshold {threshold}"]


def _merging(join: Join, row: Row) -> list[str]:
    if row["copies"] > 1:
        return [f"it came {row['copies']:,} times without an id, and counts each time"]
    if row["records"] == 1:
        return []
    how = f" (`join.collapse` is {length(join.collapse)})" if join.collapse else ""
    return [f"its {row['records']:,} records count as one{how}"]
