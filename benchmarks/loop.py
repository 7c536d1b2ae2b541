"""The peer: a hand-tuned join by id, in memory. It stores nothing, and knows no duplicates, versions or bad records.

Usage: loop.py FOLDER HORIZON_SECONDS AS_OF
"""

import gc
import sys
from collections import deque
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import orjson


def join(folder: Path, horizon: timedelta, as_of: datetime) -> dict[str, int]:
    loads, parse = orjson.loads, datetime.fromisoformat
    # A decision is [time, id, outcome], where the outcome is alert + 2 * incident.
    by_id: dict[str, list[Any]] = {}
    queue: deque[list[Any]] = deque()
    push, pop, counts = queue.append, queue.popleft, [0, 0, 0, 0]
    edge = (as_of - horizon).replace(second=0, microsecond=0)

    def settle(before: datetime) -> None:
        while queue and queue[0][0] < before:
            _, item, outcome = pop()
            del by_id[item]
            counts[outcome] += 1

    with (
        (folder / "decisions.jsonl").open("rb", 2**20) as decisions,
        (folder / "confirmations.jsonl").open("rb", 2**20) as confirmations,
    ):
        for confirmation in map(loads, confirmations):
            known = parse(confirmation["time"])
            for line in decisions if not queue or queue[-1][0] <= known else ():
                event = loads(line)
                time, item = parse(event["time"]), event["id"]
                by_id[item] = entry = [time, item, event["alert"]]
                push(entry)
                if time > known:
                    break
            settle(min(known - horizon, edge))
            if confirmation["incident"] and (found := by_id.get(confirmation["id"])):
                found[2] |= 2
        for event in map(loads, decisions):
            by_id[event["id"]] = entry = [parse(event["time"]), event["id"], event["alert"]]
            push(entry)
    settle(edge)
    return dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True))


if __name__ == "__main__":
    gc.disable()
    totals = join(Path(sys.argv[1]), timedelta(seconds=int(sys.argv[2])), datetime.fromisoformat(sys.argv[3]))
    print(orjson.dumps(totals).decode())
