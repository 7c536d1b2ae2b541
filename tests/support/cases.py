"""Seeded random settings and events, crowded enough that every rule comes into play."""

from tests.support.inputs import T0

MINUTE, HOUR = 60, 3600
DETECTORS = ["disk-full", "disk-slow", "net"]
ENTITIES = ["a", "b", "c"]


def random_settings(random, by):
    join = {
        "by": by,
        "horizon": random.choice([0, 30 * MINUTE, 2 * HOUR]),
        "unconfirmed": {side: random.choice(["negative", "negative", "unknown"]) for side in ("alerts", "others")},
    }
    settings = {"join": join, "population": random.choice(["decisions", "alerts"])}
    if by == "entity":
        join |= {margin: random.choice([0, 10 * MINUTE]) for margin in ("before", "after")}
        join["collapse"] = random.choice([0, 0, 30 * MINUTE])
        if settings["population"] == "alerts":
            settings["slots"] = {"every": random.choice([20 * MINUTE, HOUR]), "entities": len(ENTITIES)}
    if random.random() < 0.6:
        settings["segments"] = ["region"]
    if random.random() < 0.6:
        settings["groups"] = {"storage": ["disk-*"]}
        settings["covers"] = {"disk-full": {"category": ["disk"]}, "storage": {"entity": ["a", "b"]}}
        settings["covers"] |= random.choice([{}, {"net": {}}])
    return settings


def random_events(random, settings, hours=12, size=50):
    by_id = settings["join"]["by"] == "id"
    detectors = random.choice([DETECTORS, DETECTORS[:1]])
    # Times on a grid make ties, and put events right on the ends of intervals.
    grid = random.choice([10 * MINUTE, 10 * MINUTE, 7])

    def moment():
        return T0 + random.randrange(hours * HOUR // grid) * grid

    def length():
        return random.choice([0, 1, 2, 3, 9]) * 10 * MINUTE

    def some(chance, **fields):
        return fields if random.random() < chance else {}

    long_alerts, regions_known = random.choice([0, 0.3]), random.choice([0, 0.8])
    decisions = []
    for _ in range(size):
        time = moment()
        item = {"id": f"i{random.randrange(size // 2)}"} if by_id else some(0.5, id="x")
        where = some(0.3 if by_id else 1, entity=random.choice(ENTITIES))
        for _ in range(random.choice([1, 1, 1, 2, 3])):
            time += random.choice([0, 0, 0, grid])
            decisions.append(
                {"time": time, "detector": random.choice(detectors), "alert": random.random() < 0.5}
                | item
                | where
                | some(long_alerts, end=time + length())
                | some(0.1, observable=random.random() < 0.3)
                | some(0.9, region=random.choice(["eu", "us"]))
            )
    confirmations = []
    for _ in range(size // 2):
        near = random.choice(decisions)
        start = near["time"] if by_id and random.random() < 0.7 else moment()
        time = start + length()
        item = {"id": near["id"]} if by_id else some(0.7, id=f"inc{random.randrange(size // 3)}")
        for _ in range(random.choice([1, 1, 2])):
            confirmations.append(
                {"time": time, "incident": random.choice(["true"] * 4 + ["false", "ignore", "unknown"])}
                | item
                | some(0.1 if by_id else 0, id=f"unseen{time}")
                | some(0.5 if by_id else 1, entity=random.sample(ENTITIES, random.choice([1, 1, 2])))
                | some(0.8, start=start, **some(0.8, end=start + length()))
                | {"category": random.choice(["disk", "network"])}
                | ({"region": random.choice(["eu", "us"])} if regions_known else {})
            )
    # Only what the settings name is read.
    unread = {"region"} - {*settings.get("segments", [])} | (set() if "covers" in settings else {"category"})
    return [
        [{k: v for k, v in event.items() if k not in unread} for event in events]
        for events in (decisions, confirmations)
    ]


def as_file_settings(settings):
    """With durations as a user would write them."""
    join = {key: f"{value}s" if isinstance(value, int) else value for key, value in settings["join"].items()}
    written = settings | {"join": join}
    if "slots" in settings:
        written["slots"] = settings["slots"] | {"every": f"{settings['slots']['every']}s"}
    return written
