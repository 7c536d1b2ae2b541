# The addresses at which a browser finds things. Alerts and dashboards take all their links from here.
# With several deployments, write one rule for each: detector_monitor:deployment{job="fraud"}.
groups:
  - name: detector-monitor-links
    rules:
      - record: detector_monitor:links
        expr: detector_monitor:deployment
        labels:
          page: http://127.0.0.1:19731
          grafana: http://127.0.0.1:3000
          runbook: http://127.0.0.1:3000/d/detector-monitor-runbook
