# The part of Alertmanager's own settings that sends each page to the daemon as well.
route:
  receiver: pager
receivers:
  - name: pager
    # Keep your pagerduty_configs here, beside the webhook.
    webhook_configs:
      - url: http://127.0.0.1:19731/alertmanager
        send_resolved: true
        max_alerts: 0
