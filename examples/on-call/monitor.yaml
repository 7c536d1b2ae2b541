# Pages from Alertmanager against incidents from PagerDuty, from saved webhooks. The data is invented.
join:
  by: entity
  # How long it takes until an incident has its final priority.
  horizon: 1d
  # A good page comes before anyone declares an incident.
  before: 30m
  # Every real incident is declared, so a page without one was a false alarm.
  unconfirmed: negative
population: alerts
decisions:
  - file: alertmanager.jsonl
    preset: alertmanager
confirmations:
  - file: pagerduty.jsonl
    preset: pagerduty
    fields:
      # PagerDuty opens an incident for every page. These are the real ones.
      incident: {when: {event.data.priority.summary: [P1, P2]}}
      # Its names for the services, and the alerts' `service` label.
      entity: {path: event.data.service.summary, lower: true, map: {checkout api: checkout}}
covers:
  HighErrorRate: {entity: [checkout, search]}
  DiskFull: {entity: [database]}
slots: {every: 1h, entities: 3}
