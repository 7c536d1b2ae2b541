# Routes for the alerts in deploy/rules. Give the two receivers your pager and your ticket queue.
route:
  receiver: tickets
  group_by: [job, alertname]
  group_wait: 30s
  group_interval: 5m
  # An alarm lasts as long as the change does, which may be weeks.
  repeat_interval: 24h
  routes:
    - matchers: ['severity="critical"']
      receiver: pager

receivers:
  - name: pager
  - name: tickets

inhibit_rules:
  # Figures from a broken pipeline say nothing about a detector. Only a fault that pages may mute a page.
  - source_matchers: ['concern="pipeline"', 'severity="critical"']
    target_matchers: ['concern="quality"']
    equal: [job]
  # A silent detector goes on to miss everything, which is no news. A silent segment explains no other segment.
  - source_matchers: ['alertname="DetectorSilent"', 'scope!="segment"']
    target_matchers: ['alertname=~"DetectorDegraded|ObjectiveBreached"']
    equal: [job, scope, detector, group]
  - source_matchers: ['alertname="ManyRecordsRejected"']
    target_matchers: ['alertname="RecordsRejected"']
    equal: [job, source]
