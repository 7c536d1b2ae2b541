kind: decisions
recognise: [[groupKey, alerts.0.fingerprint]]
source:
  # Every change resends the whole group. The copies of one firing share its fingerprint and start.
  explode: alerts
  truncated: truncatedAlerts
  # These two fire all the time, by design.
  where: {labels.alertname: {not: [Watchdog, InfoInhibitor]}}
  # A silenced alert never resolves.
  open_for: 6h
  fields:
    id: fingerprint
    time: startsAt
    end: endsAt
    open: {when: {status: firing}}
    detector: labels.alertname
    entity: [labels.service, labels.job, labels.instance]
    alert: {value: true}
