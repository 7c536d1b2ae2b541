apiVersion: 1
providers:
  - name: detector-monitor
    type: file
    folder: Detector monitor
    options:
      path: /etc/grafana/dashboards
