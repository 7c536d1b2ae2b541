# Scrapes a daemon, or the demo, on this machine.
scrape_configs:
  - job_name: detector-monitor
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:19731"]
