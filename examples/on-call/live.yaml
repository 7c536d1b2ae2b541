# The same as monitor.yaml, receiving the webhooks.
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
  - http: /alertmanager
    preset: alertmanager
confirmations:
  - http: /pagerduty
    secret: {env: PAGERDUTY_WEBHOOK_SECRET}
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
