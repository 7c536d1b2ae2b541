# Replace all down to `kafka` with your own. `monitor init` proposes it.
join: {by: id, horizon: 1d, unconfirmed: negative}
population: decisions
decisions:
  - kafka: decisions
confirmations:
  - kafka: confirmations
kafka: {brokers: ["kafka:9092"]}

listen: 0.0.0.0:19731
token: {env: MONITOR_TOKEN}
# Below the volume's top, which belongs to root.
state: /var/lib/detector-monitor/state
