rule_files: [../alerts.yml, ../links.yml]
group_eval_order: [detector-monitor, detector-monitor-links]
tests:
  - name: One of two daemons dies, and then the other. Quality alerts last until MonitorDown mutes them.
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a"}', values: 1x9 0x60}
      - {series: 'detector_monitor_horizon_seconds{job="j", instance="a"}', values: 3600x9 stale}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="a"}', values: 0+60x9 stale}
      - {series: 'up{job="j", instance="b"}', values: 1x39 0x30}
      - {series: 'detector_monitor_horizon_seconds{job="j", instance="b"}', values: 3600x39 stale}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="b"}', values: 0+60x39 stale}
      - {series: 'detector_silent{job="j", instance="b", detector="d"}', values: 1x39 stale}
    promql_expr_test:
      - expr: &firing count by (job, alertname, instance, source) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job="j", alertname="MonitorReplicaDown", instance="a"}', value: 1}
          - {labels: '{job="j", alertname="DetectorSilent"}', value: 1}
      - expr: *firing
        eval_time: 46m
        exp_samples:
          - {labels: '{job="j", alertname="MonitorDown"}', value: 1}
          - {labels: '{job="j", alertname="DetectorSilent"}', value: 1}
    alert_rule_test:
      - {eval_time: 20m, alertname: MonitorReplicaDown}
      - {eval_time: 43m, alertname: MonitorDown}

  - name: A daemon that never started, or whose target vanished, is down. Other jobs are not ours.
    interval: 1m
    input_series:
      - {series: 'up{job="detector-monitor-fraud", instance="a"}', values: 0x30}
      - {series: 'detector_monitor_horizon_seconds{job="gone", instance="a"}', values: 3600x5 stale}
      - {series: 'up{job="node", instance="a"}', values: 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{job="detector-monitor-fraud", alertname="MonitorDown"}', value: 1}
          - {labels: '{job="gone", alertname="MonitorDown"}', value: 1}

  - name: A source that cannot be read holds the clock. It is a lag only if no other daemon keeps up.
    interval: 1m
    input_series:
      - &running {series: 'detector_monitor_horizon_seconds{job="j", instance="a"}', values: 3600x180}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="a"}', values: 0x60}
      - {series: 'detector_monitor_source_up{job="j", instance="a", source="cases"}', values: 0x60}
      - {series: 'detector_monitor_horizon_seconds{job="pair", instance="a"}', values: 3600x60}
      - {series: 'detector_monitor_horizon_seconds{job="pair", instance="b"}', values: 3600x60}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="pair", instance="b"}', values: 0+60x60}
    alert_rule_test:
      - {eval_time: 19m, alertname: MonitorLagging}
      - eval_time: 30m
        alertname: MonitorLagging
        exp_alerts:
          - exp_labels: {job: j, severity: critical, concern: pipeline}
            exp_annotations:
              summary: Every daemon of j is more than 20 minutes behind.
              description: cases cannot be read. No new alarm can fire until one has caught up.
              runbook_url: http://127.0.0.1:3000/d/detector-monitor-runbook#monitorlagging
              dashboard_url: http://127.0.0.1:3000/d/detector-monitor-pipeline?var-job=j
              page_url: http://127.0.0.1:19731/

  - name: A feed has stalled when no current daemon hears it.
    interval: 1m
    input_series:
      - &current {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="a"}', values: 0+60x180}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="b"}', values: 0+60x60}
      - {series: 'detector_monitor_confirmations_stalled{job="j", instance="a", source="s"}', values: 0x5 1x50}
      - {series: 'detector_monitor_confirmations_stalled{job="j", instance="b", source="s"}', values: 0x20 1x35}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m, exp_samples: [{labels: '{job="j", alertname="ConfirmationsStalled", source="s"}', value: 1}]}
    alert_rule_test:
      - {eval_time: 20m, alertname: ConfirmationsStalled}

  - name: Late confirmations count by their growth, against the incidents of the longest window.
    interval: 1m
    input_series:
      - *current
      - {series: 'detector_monitor_late_incidents{job="j", instance="a"}', values: 5000x9 5040x79 5060x90}
      - &month {series: 'detector_monitor_window_start_timestamp_seconds{job="j", instance="a", window="30d"}', values: -2592000x180}
      - {series: 'detector_monitor_window_start_timestamp_seconds{job="j", instance="a", window="1h"}', values: -3600x180}
      - {series: 'detector_combined_incidents_per_day{job="j", instance="a", window="30d"}', values: 1000x180}
      - {series: 'detector_combined_incidents_per_day{job="j", instance="a", window="1h"}', values: 9000x180}
    promql_expr_test:
      - {expr: *firing, eval_time: 160m, exp_samples: [{labels: '{job="j", alertname="HorizonTooShort"}', value: 1}]}
    alert_rule_test:
      - {eval_time: 85m, alertname: HorizonTooShort}

  - name: By entity nothing is late, and the delays tell.
    interval: 1m
    input_series:
      - *current
      - *running
      - *month
      - {series: 'detector_combined_time_to_confirm_seconds{job="j", instance="a", window="30d", statistic="p90"}', values: 3000x79 5000x100}
    promql_expr_test:
      - {expr: *firing, eval_time: 150m, exp_samples: [{labels: '{job="j", alertname="HorizonTooShort"}', value: 1}]}
    alert_rule_test:
      - {eval_time: 75m, alertname: HorizonTooShort}

  - name: Rejects warn from 0.1%, and page from 10%. Old ones that outlast a restart do neither.
    interval: 1m
    input_series:
      - {series: 'detector_monitor_records_total{job="j", instance="a", source="some"}', values: 0+100x60}
      - {series: 'detector_monitor_rejected_total{job="j", instance="a", source="some", reason="bad_time"}', values: 0x20 1+6x39}
      - {series: 'detector_monitor_records_total{job="j", instance="b", source="some"}', values: 0+100x60}
      - {series: 'detector_monitor_rejected_total{job="j", instance="b", source="some", reason="bad_time"}', values: 0x20 1+6x39}
      - {series: 'detector_monitor_records_total{job="j", instance="a", source="many"}', values: 0+100x60}
      - {series: 'detector_monitor_rejected_total{job="j", instance="a", source="many", reason="bad_time"}', values: 0x20 10+10x39}
      - {series: 'detector_monitor_rejected_total{job="j", instance="a", source="many", reason="bad_json"}', values: 0x20 10+10x39}
      - {series: 'detector_monitor_records_total{job="j", instance="a", source="quiet"}', values: 0x30 2x29}
      - {series: 'detector_monitor_rejected_total{job="j", instance="a", source="quiet", reason="bad_time"}', values: 0x30 1x29}
      - {series: 'detector_monitor_records_total{job="j", instance="a", source="mended"}', values: 0+100x10 0+100x49}
      - {series: 'detector_monitor_rejected_total{job="j", instance="a", source="mended", reason="bad_time"}', values: 9000x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{job="j", alertname="RecordsRejected", source="some"}', value: 1}
          - {labels: '{job="j", alertname="RecordsRejected", source="quiet"}', value: 1}
          - {labels: '{job="j", alertname="RecordsRejected", source="many"}', value: 1}
          - {labels: '{job="j", alertname="ManyRecordsRejected", source="many"}', value: 1}
    alert_rule_test:
      - {eval_time: 20m, alertname: RecordsRejected}
      - {eval_time: 20m, alertname: ManyRecordsRejected}

  - name: Records that expired unread are told once.
    interval: 1m
    input_series:
      - {series: 'detector_monitor_lost_records_total{job="j", instance="a", source="s"}', values: 7x10 90x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{job="j", alertname="RecordsLost", source="s"}', value: 1}]}
    alert_rule_test:
      - {eval_time: 10m, alertname: RecordsLost}
