join: {by: id, horizon: 1d, unconfirmed: negative}
population: decisions
decisions:
  - kafka: simulated-decisions
confirmations:
  - kafka: simulated-confirmations
kafka: {brokers: ["kafka:9092"]}
segments: [region]
groups: {models: ["*"]}
objectives:
  "*": {min_precision: 40%, min_recall: 70%, max_alerts_per_day: 800}
listen: 0.0.0.0:19731
# Off loopback, the lists of events need a token.
token: {env: MONITOR_TOKEN}
state: /var/lib/detector-monitor/state
