"""The rules, restated by brute force. It shares no code with the ledger.

Events are dicts of canonical fields, with times in seconds. Settings are as in the settings file, with
durations in seconds.
"""

from collections import defaultdict
from fnmatch import fnmatchcase
from types import SimpleNamespace

RANK = {"unknown": 0, "false": 1, "ignore": 2, "true": 3}


def _greatest(values):
    return max((value for value in values if value is not None), default=None)


def _merge(copies, time):
    resolved = [copy.get("end", copy["time"]) for copy in copies]
    fields = {name: _greatest(copy.get(name) for copy in copies) for name in copies[0].keys() | _OPTIONAL}
    return fields | {"time": time, "end": max(resolved)}


_OPTIONAL = {"id", "entity", "observable", "weight", "region"}


def distinct_decisions(decisions, settings):
    if settings["population"] == "alerts":
        decisions = [decision for decision in decisions if decision["alert"]]
    copies = defaultdict(list)
    for index, d in enumerate(decisions):
        copies[(d["detector"], d["id"], d.get("entity"), d["time"]) if d.get("id") else index].append(d)
    merged = [_merge(group, group[0]["time"]) for group in copies.values()]
    if period := settings["join"].get("collapse"):
        storms = defaultdict(list)
        for d in merged:
            storms[d["detector"], d["entity"], d["time"] // period].append(d)
        merged = [_merge(storm, min(d["time"] for d in storm)) for storm in storms.values()]
    return merged


def histories(confirmations):
    """Each incident's distinct versions, the winner last."""
    by_id = defaultdict(set)
    for index, c in enumerate(confirmations):
        start = c.get("start", c["time"])
        entities = tuple(sorted(set(c.get("entity", []))))
        order = (c["time"], RANK[c["incident"]], c.get("end", start), start, entities)
        by_id[c.get("id", index)].add((*order, c.get("category", ""), c.get("region", "")))
    names = ("time", "verdict", "end", "start", "entities", "category", "region")
    return {
        key: [SimpleNamespace(id=key, **dict(zip(names, version, strict=True))) for version in sorted(versions)]
        for key, versions in by_id.items()
    }


class Oracle:
    def __init__(self, settings, decisions, confirmations):
        self.settings, self.join = settings, settings["join"]
        self.detectors = sorted({d["detector"] for d in decisions})
        if settings["population"] == "alerts":
            self.detectors = sorted({*self.detectors, *settings.get("covers", {})} - {*settings.get("groups", {})})
        self.decisions = distinct_decisions(decisions, settings)
        self.histories = histories(confirmations)
        self.latest = [versions[-1] for versions in self.histories.values()]

    def matches(self, decision, version):
        if self.join["by"] == "id":
            return decision["id"] == version.id
        return (
            decision["entity"] in version.entities
            and decision["time"] <= version.end + self.join.get("after", 0)
            and decision["end"] >= version.start - self.join.get("before", 0)
        )

    def verdict(self, decision):
        if self.join["by"] == "entity":
            return max((v.verdict for v in self.latest if self.matches(decision, v)), default=0)
        deadline = decision["time"] + self.join["horizon"]
        in_time = [v for v in self.histories.get(decision["id"], []) if v.time <= deadline]
        return in_time[-1].verdict if in_time else 0

    def outcome(self, decision):
        verdict, alert = self.verdict(decision), decision["alert"]
        silence = self.join["unconfirmed"]["alerts" if alert else "others"]
        if verdict == RANK["ignore"]:
            return "ignored"
        if verdict == RANK["unknown"] and (silence == "unknown" or decision["observable"] is False):
            return "unlabelled"
        return {(True, True): "tp", (True, False): "fp", (False, True): "fn", (False, False): "tn"}[
            alert, verdict == RANK["true"]
        ]

    def _as_one_detector(self, decisions):
        if self.join["by"] == "entity":
            return decisions
        looks, seen = defaultdict(list), defaultdict(int)
        for d in sorted(decisions, key=lambda d: (d["time"], d["entity"] is None, d["entity"] or "")):
            item = (d["id"], d["time"] // 3600)
            seen[d["detector"], item] += 1
            looks[item, seen[d["detector"], item]].append(d)
        return [_merge(look, look[0]["time"]) for look in looks.values()]

    def _members(self, scope, name):
        patterns = {
            "detector": [name],
            "combined": ["*"],
            "group": self.settings.get("groups", {}).get(name),
        }[scope]
        return [d for d in self.decisions if any(fnmatchcase(d["detector"], pattern) for pattern in patterns)]

    def _cover(self, scope, name):
        """The conditions on the incidents that it answers for, or None if it answers for none."""
        covers = self.settings.get("covers", {})
        if name in covers:
            return covers[name]
        return {} if scope != "detector" or len(self.detectors) == 1 else None

    @staticmethod
    def _covered_entities(version, cover):
        if "category" in cover and version.category not in cover["category"]:
            return []
        return [e for e in version.entities or [None] if "entity" not in cover or e in cover["entity"]]

    def counts(self, scope, name, start, edge, region=None):
        own = self._members(scope, name)
        in_segment = [d for d in own if region is None or (d["region"] or "") == region]
        units = in_segment if scope == "detector" else self._as_one_detector(own)
        counts = dict.fromkeys(("tp", "fp", "fn", "tn", "unlabelled", "ignored"), 0)
        for decision in units:
            if start <= decision["time"] < edge:
                counts[self.outcome(decision)] += 1
        counts["pending"] = sum(decision["time"] >= edge for decision in units)

        def seen(version, decisions, alerts_only):
            return any(self.matches(d, version) for d in decisions if d["alert"] or not alerts_only)

        incidents = [v for v in self.latest if v.verdict == RANK["true"] and start <= v.start < edge]
        alerts_only = self.settings["population"] == "alerts"
        if scope == "detector" and not alerts_only:
            if self.join["by"] == "id":
                return counts | {"incidents": counts["tp"] + counts["fn"], "detected": counts["tp"]}
            return counts | {
                "incidents": sum(seen(v, in_segment, False) for v in incidents),
                "detected": sum(seen(v, in_segment, True) for v in incidents),
            }
        cover = self._cover(scope, name)
        covered = [v for v in incidents if cover is not None and self._covered_entities(v, cover)]
        if cover is None or (region is not None and covered and not any(v.region for v in covered)):
            detected = sum(seen(v, in_segment, True) for v in incidents)
            return counts | {"incidents": None, "detected": detected, "fn": None, "tn": None}
        covered = [v for v in covered if region is None or v.region == region]
        counts |= {"incidents": len(covered), "detected": sum(seen(v, own, True) for v in covered)}
        return counts | ({"fn": counts["incidents"] - counts["detected"], "tn": None} if alerts_only else {})

    def slots(self, scope, name, start, edge):
        """Those with an incident, with an incident and an alert, and with a false alert."""
        every, cover = self.settings["slots"]["every"], self._cover(scope, name)
        if cover is None:
            return None

        def touched(entity, begin, end):
            last = end - 1 if end > begin else end
            return {(entity, n) for n in range(begin // every, last // every + 1) if start < (n + 1) * every <= edge}

        def of_incidents(verdict):
            return {
                slot
                for v in self.latest
                if v.verdict == RANK[verdict]
                for entity in self._covered_entities(v, cover)
                for slot in touched(entity, v.start, v.end)
            }

        def of_alerts(alerts):
            return {slot for d in alerts for slot in touched(d["entity"], d["time"], d["end"])}

        alerts, bad = self._members(scope, name), of_incidents("true")
        false = of_alerts(d for d in alerts if self.outcome(d) == "fp") - bad - of_incidents("ignore")
        return len(bad), len(bad & of_alerts(alerts)), len(false)

    def late(self):
        if self.join["by"] == "entity":
            return 0
        count = 0
        for key, versions in self.histories.items():
            times = [d["time"] for d in self.decisions if d["id"] == key]
            count += sum(bool(times) and v.time > max(times) + self.join["horizon"] for v in versions)
        return count

    def conflicts(self):
        return sum(len(versions) - len({v.time for v in versions}) for versions in self.histories.values())
