# promtool test rules deploy/rules/tests/*.yml
# Time begins at 0, and a sample comes each minute. `0+60x120` is a daemon that keeps up with the clock.
rule_files: [../alerts.yml, ../links.yml]
group_eval_order: [detector-monitor, detector-monitor-links]
tests:
  - name: A degradation in three figures, seen by two daemons, is one alert with its links.
    interval: 1m
    input_series:
      - &current {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="a"}', values: 0+60x120}
      - &running {series: 'detector_monitor_horizon_seconds{job="j", instance="a"}', values: 3600x120}
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="b", pod="b"}', values: 0+60x120}
      - series: detector_alarm_timestamp_seconds{job="j", instance="a", detector="a \"b\"\\ & c+", metric="recall", direction="down", cause="detector", basis="early"}
        values: 60x30
      - series: detector_alarm_timestamp_seconds{job="j", instance="b", pod="b", detector="a \"b\"\\ & c+", metric="recall", direction="down", cause="detector", basis="early"}
        values: 60x30
      - series: detector_alarm_timestamp_seconds{job="j", instance="b", pod="b", detector="a \"b\"\\ & c+", metric="precision", direction="down", cause="both", basis="settled"}
        values: 60x30
      - series: detector_alarm_timestamp_seconds{job="j", instance="a", detector="a \"b\"\\ & c+", metric="false_positive_rate", direction="up", cause="detector", basis="settled"}
        values: 60x30
    alert_rule_test:
      - eval_time: 10m
        alertname: DetectorDegraded
        exp_alerts:
          - exp_labels: {job: j, scope: detector, detector: 'a "b"\ & c+', severity: critical, concern: quality}
            exp_annotations:
              summary: a "b"\ & c+ has got worse.
              description: >-
                false_positive_rate is up since 1970-01-01 00:01:00 +0000 UTC (cause: detector).
                precision is down since 1970-01-01 00:01:00 +0000 UTC (cause: both).
                recall is down since 1970-01-01 00:01:00 +0000 UTC (cause: detector).
                The dashboard has the figures.
              runbook_url: http://127.0.0.1:3000/d/detector-monitor-runbook#detectordegraded
              dashboard_url: http://127.0.0.1:3000/d/detector-monitor-detector?var-job=j&var-detector=a%20%22b%22%5C%20%26%20c%2B
              page_url: http://127.0.0.1:19731/?detector=a+%22b%22%5C+%26+c%2B
      - {eval_time: 10m, alertname: BaseRateShifted}
      - {eval_time: 10m, alertname: DetectorSilent}
      - {eval_time: 50m, alertname: DetectorDegraded}

  - name: Each way of getting worse pages, in each family. Getting better, or a fall with another cause, does not.
    interval: 1m
    input_series:
      - *current
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="blind", metric="recall", direction="down", cause="unknown"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="noisy", metric="false_positive_rate", direction="up", cause="both"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="stormy", metric="precision", direction="down", cause="detector"}', values: 60x30}
      - {series: 'detector_segment_alarm_timestamp_seconds{job="j", instance="a", detector="patchy", segment_region="eu", metric="recall", direction="down"}', values: 60x30}
      - {series: 'detector_segment_alarm_timestamp_seconds{job="j", instance="a", detector="patchy", segment_region="us", metric="recall", direction="down"}', values: 60x30}
      - {series: 'detector_group_alarm_timestamp_seconds{job="j", instance="a", group="disks", metric="recall", direction="down"}', values: 60x30}
      - {series: 'detector_combined_alarm_timestamp_seconds{job="j", instance="a", metric="recall", direction="down"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="better", metric="recall", direction="up", cause="detector"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="better", metric="false_positive_rate", direction="down", cause="detector"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="better", metric="precision", direction="up", cause="detector"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="blameless", metric="precision", direction="down", cause="base_rate"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="unclear", metric="precision", direction="down", cause="unknown"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="blind", metric="precision", direction="down", cause="unknown"}', values: 60x30}
    promql_expr_test:
      - expr: &firing count by (job, alertname, scope, detector, group) (ALERTS{alertstate="firing", concern!="pipeline"})
        eval_time: 20m
        exp_samples:
          - {labels: '{job="j", alertname="DetectorDegraded", scope="detector", detector="blind"}', value: 1}
          - {labels: '{job="j", alertname="DetectorDegraded", scope="detector", detector="noisy"}', value: 1}
          - {labels: '{job="j", alertname="DetectorDegraded", scope="detector", detector="stormy"}', value: 1}
          - {labels: '{job="j", alertname="DetectorDegraded", scope="segment", detector="patchy"}', value: 1}
          - {labels: '{job="j", alertname="DetectorDegraded", scope="group", group="disks"}', value: 1}
          - {labels: '{job="j", alertname="DetectorDegraded", scope="combined"}', value: 1}
          - {labels: '{job="j", alertname="PrecisionFell", scope="detector", detector="unclear"}', value: 1}

  - name: A cause that wavers, and a restart, make no second page. A later alarm does not inherit the blame.
    interval: 1m
    input_series:
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="j", instance="a"}', values: 0+60x69 stale _x4 4500+60x75}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="d", metric="precision", direction="down", cause="detector", basis="sudden"}', values: 60x9 stale}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="d", metric="precision", direction="down", cause="base_rate", basis="settled"}', values: _x10 60x39 stale _x69 7200x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="d", metric="precision", direction="down", cause="both", basis="settled"}', values: _x50 60x19 stale _x4 60x15 stale}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="DetectorDegraded", alertstate="firing"}[79m30s]))
        eval_time: 90m
        exp_samples: [{labels: '{}', value: 80}]
    alert_rule_test:
      - {eval_time: 145m, alertname: DetectorDegraded}
      - {eval_time: 45m, alertname: PrecisionFell}

  - name: A daemon that reads a backlog raises nothing, even beside a current one with its address in another job.
    interval: 1m
    input_series:
      - *current
      - {series: 'detector_monitor_alarms_timestamp_seconds{job="old", instance="a"}', values: -86400+60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="old", instance="a", detector="d", metric="recall", direction="down"}', values: 60x30}
      - {series: 'detector_silent{job="old", instance="a", detector="d"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: A shift in the base rate is a warning, also for the fleet of a feed with no denominator.
    interval: 1m
    input_series:
      - *current
      - *running
      - {series: 'detector_combined_alarm_timestamp_seconds{job="j", instance="a", metric="incidents_per_day", direction="up", cause="base_rate"}', values: 60x30}
      - {series: 'detector_alarm_timestamp_seconds{job="j", instance="a", detector="d", metric="alert_rate", direction="up", cause="base_rate"}', values: 60x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: BaseRateShifted
        exp_alerts:
          - exp_labels: {job: j, scope: combined, severity: warning, concern: quality}
            exp_annotations:
              summary: The base rate of incidents has shifted for the fleet.
              description: 'incidents_per_day is up since 1970-01-01 00:01:00 +0000 UTC (cause: base_rate). The dashboard has the figures.'
              runbook_url: http://127.0.0.1:3000/d/detector-monitor-runbook#baserateshifted
              dashboard_url: http://127.0.0.1:3000/d/detector-monitor-overview?var-job=j
              page_url: http://127.0.0.1:19731/?scope=combined
      - {eval_time: 10m, alertname: DetectorDegraded}

  - name: Silence, objectives and load fire at 1, and not at 0.
    interval: 1m
    input_series:
      - *current
      - *running
      - {series: 'detector_silent{job="j", instance="a", detector="d"}', values: 0x20 1x20}
      - {series: 'detector_objective_breached{job="j", instance="a", detector="d", objective="min_recall"}', values: 0x20 1x20}
      - {series: 'detector_group_objective_breached{job="j", instance="a", group="a&b", objective="max_alerts_per_day"}', values: 0x20 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{job="j", alertname="DetectorSilent", scope="detector", detector="d"}', value: 1}
          - {labels: '{job="j", alertname="ObjectiveBreached", scope="detector", detector="d"}', value: 1}
          - {labels: '{job="j", alertname="AlertLoadOverCapacity", scope="group", group="a&b"}', value: 1}
    alert_rule_test:
      - {eval_time: 20m, alertname: DetectorSilent}
      - {eval_time: 20m, alertname: ObjectiveBreached}
      - {eval_time: 20m, alertname: AlertLoadOverCapacity}
      - eval_time: 30m
        alertname: AlertLoadOverCapacity
        exp_alerts:
          - exp_labels: {job: j, scope: group, group: a&b, severity: warning, concern: load}
            exp_annotations:
              summary: a&b raises more alerts than its max_alerts_per_day.
              description: The whole 95% interval is above the target.
              runbook_url: http://127.0.0.1:3000/d/detector-monitor-runbook#alertloadovercapacity
              dashboard_url: http://127.0.0.1:3000/d/detector-monitor-overview?var-job=j
              page_url: http://127.0.0.1:19731/?group=a%26b
