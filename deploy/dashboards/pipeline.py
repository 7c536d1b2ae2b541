"""Whether the figures can be trusted: lag, rejects and the feed of confirmations."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.dashboards import frame
from deploy.dashboards.panels import COUNT, DATE, SECONDS, SHARE, Panel, graph, numbers
from deploy.dashboards.promql import DAEMON, FLEET, as_date, selector

_YES_OR_NO = "bool_yes_no"
_NO_CLOCK = "Not every source has been read"


def dashboard() -> Dashboard:
    sections = {"Daemons": _daemons(), "Records": _records(), "Confirmations": _confirmations()}
    return frame.board("pipeline", "Lag, rejects and the feed of confirmations.", sections)


def _own(name: str) -> str:
    return selector(DAEMON.prefix + name)


def _daemons() -> list[frame.Line]:
    clocks = {name: as_date(DAEMON.value(f"{name}_timestamp_seconds")) for name in ("clock", "edge", "alarms")}
    now: list[Panel] = [
        numbers(
            "Scraped",
            "Whether Prometheus reaches each daemon.",
            _YES_OR_NO,
            {"{{instance}}": selector("up")},
            "No targets",
        ),
        numbers(
            "Sources readable",
            "Whether every daemon could read each source at its last try.",
            _YES_OR_NO,
            {"{{source}}": f"min by (source) ({_own('source_up')})"},
            "No daemon",
        ),
        numbers("Time", "How far all is read, all is settled, and alarms are judged.", DATE, clocks, _NO_CLOCK),
    ]
    trends: list[Panel] = [
        graph(
            "Clock behind",
            "How far each daemon's clock is behind the present.",
            SECONDS,
            {"{{instance}}": f"time() - {_own('clock_timestamp_seconds')}"},
            _NO_CLOCK,
        ),
        graph(
            "Since read to the end",
            "The time since each daemon last read each source to its end.",
            SECONDS,
            {"{{source}} on {{instance}}": _own("source_lag_seconds")},
        ),
        graph(
            "Waiting in Kafka",
            "The records that each daemon has yet to read.",
            COUNT,
            {"{{source}} on {{instance}}": _own("source_lag_records")},
            "No Kafka source",
        ),
        graph(
            "Memory",
            "Each daemon's resident memory.",
            "bytes",
            {"{{instance}}": selector("process_resident_memory_bytes")},
        ),
    ]
    return [(5, now), (8, trends)]


def _records() -> list[frame.Line]:
    def rate(name: str) -> str:
        return f"max by (source) (sum by (instance, source) (rate({_own(name)}[$__rate_interval])))"

    rejects = DAEMON.each("source, reason", "rejected_total")
    trends: list[Panel] = [
        graph("Read", "Records a second from each source.", "recps", {"{{source}}": rate("records_total")}),
        graph("Rejected", "Records a second that are in no count.", "recps", {"{{source}}": rate("rejected_total")}),
    ]
    totals: list[Panel] = [
        numbers(
            "Rejected so far",
            "All rejected records, by source and reason.",
            COUNT,
            {"{{source}} {{reason}}": f"{rejects} > 0 or on () sum({rejects})"},
        ),
        numbers(
            "Lost so far",
            "Kafka records that expired before they were read.",
            COUNT,
            {"{{source}}": f"max by (source) ({_own('lost_records_total')})"},
            "No Kafka source",
        ),
        numbers(
            "Left out of the scrape",
            "Detectors and segments that `max_series` keeps out of these dashboards.",
            COUNT,
            {"subjects": DAEMON.value("omitted_subjects")},
        ),
    ]
    return [(8, trends), (4, totals)]


def _confirmations() -> list[frame.Line]:
    now: list[Panel] = [
        numbers(
            "Stalled",
            "Whether each feed is implausibly silent, and overdue as well.",
            _YES_OR_NO,
            {"{{source}}": DAEMON.each("source", "confirmations_stalled")},
            _NO_CLOCK,
        ),
        numbers(
            "Incomplete",
            "The share of each window whose confirmations fell into a gap in their feed.",
            SHARE,
            {"{{window}}": DAEMON.each("window", "window_incomplete_ratio")},
            _NO_CLOCK,
        ),
    ]
    trends: list[Panel] = [
        graph(
            "Silence",
            "The time since each feed last spoke, and how far that holds the settled figures back.",
            SECONDS,
            {"{{source}}": DAEMON.each("source", "confirmation_silence_seconds"), "held": DAEMON.value("held_seconds")},
        ),
        graph(
            "Time to confirm",
            "The 90th percentile in each window, which should stay well below the horizon.",
            SECONDS,
            {
                "{{window}}": FLEET.each("window", "time_to_confirm_seconds", statistic="p90"),
                "horizon": DAEMON.value("horizon_seconds"),
            },
        ),
        graph(
            "Late and conflicting",
            "Confirmations so far that came after the horizon, or lost a tie to a different one.",
            COUNT,
            {name: DAEMON.value(f"{name}_confirmations") for name in ("late", "conflicting")},
        ),
    ]
    return [(4, now), (8, trends)]
