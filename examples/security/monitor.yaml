# Suricata's alerts against the analysts' cases. The data is invented. `monitor run` follows both files.
join:
  by: id
  # How long triage takes.
  horizon: 3d
  # An alert that nobody has looked at is not a false alarm.
  unconfirmed: unknown
population: alerts
decisions:
  - file: eve.json
    preset: suricata
    fields: {detector: alert.signature}
confirmations:
  - file: cases.csv
    timezone: Europe/Berlin
    fields:
      # One case closes the alerts of several flows.
      id: {path: Flows, split: " "}
      time: Updated
      incident:
        path: Disposition
        map: {True positive: true, False positive: false, Authorised test: ignore, Open: unknown}
