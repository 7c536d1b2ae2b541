"""Links to the daemon's page, and between the dashboards."""

from grafana_foundation_sdk.builders.dashboard import DashboardLink

ONE_DETECTOR = "detector=${detector:percentencode}"
FLEET = "scope=combined"


def uid(view: str) -> str:
    return f"detector-monitor-{view}"


def of_row(label: str) -> str:
    """The query parameter that names the subject of a table's row."""
    return f"{label}=${{__data.fields.{label}:percentencode}}"


def page(subject: str, outcome: str = "") -> DashboardLink:
    """The subject on the daemon's page, or the events of one of its outcomes."""
    url = f"${{page:raw}}/?{subject}&window=${{window:percentencode}}" + (outcome and f"&outcome={outcome}")
    return DashboardLink("List these events" if outcome else "The daemon's page").url(url).target_blank(True)


def detector_of_row() -> DashboardLink:
    kept = "${datasource:queryparam}&${job:queryparam}&${window:queryparam}&${__url_time_range}"
    return DashboardLink("Open this detector").url(f"/d/{uid('detector')}?var-{of_row('detector')}&{kept}")
